#include "check/model/order.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace bufscope::check {
namespace {

void put_after(Order::Work& work, const Order::Work& earlier) {
    for (const auto& [track, tick] : earlier.clock) {
        work.clock[track] = std::max(work.clock[track], tick);
    }
}

bool conflict(const Order::Work& a, const Order::Work& b) {
    return std::ranges::any_of(a.uses, [&](const Order::Use& x) {
        return std::ranges::any_of(b.uses, [&](const Order::Use& y) {
            return x.root == y.root && (x.writes || y.writes) && x.begin < y.end && y.begin < x.end;
        });
    });
}

} // namespace

bool Order::Work::follows(const Work& other) const {
    const auto found = clock.find(other.track);
    return found != clock.end() && found->second >= other.tick;
}

void Order::add_queue(const std::string& name, bool in_order, bool timed) {
    queues_[name] = {in_order, timed, ++tracks_};
}

void Order::add_gate(const std::string& name) {
    closed_.insert(++tracks_);
    events_[name] = std::make_shared<const Work>(
        Work{.track = tracks_, .tick = 1, .clock = {{tracks_, 1}}, .gate = true, .timed = false});
}

void Order::open(const std::string& name, bool as_failed) {
    const std::size_t track = event(name).track;
    if (closed_.erase(track) != 0 && as_failed) {
        failed_.insert(track);
    }
}

void Order::release(const std::string& name) {
    if (queues_.erase(name) == 0) {
        events_.erase(name);
    }
}

const Order::Work& Order::event(const std::string& name) const {
    const auto found = events_.find(name);
    if (found == events_.end()) {
        refuse(ErrorCode::no_such_name, "there is no event {}", quote(name));
    }
    return *found->second;
}

Order::Work Order::preview(const Submission& submission) const {
    const auto found = queues_.find(submission.queue);
    const Queue fresh{.track = tracks_ + 1};
    const Queue& queue = found != queues_.end() ? found->second : fresh;
    Work work{.track = queue.in_order ? queue.track : tracks_ + 1,
              .tick = queue.in_order && queue.last ? queue.last->tick + 1 : 1,
              .uses = submission.uses,
              .domain = submission.domain,
              .timed = queue.timed,
              .issued_ms = now_ms_};
    work.clock[work.track] = work.tick;
    if (queue.last) {
        put_after(work, *queue.last);
    }
    for (const std::string& name : submission.after) {
        put_after(work, event(name));
    }
    if (submission.fence != Submission::Fence::none && submission.after.empty()) {
        for (const WorkPointer& earlier : queue.unfenced) {
            put_after(work, *earlier);
        }
    }
    if (!work.domain.empty()) {
        for (const WorkPointer& other : racing(work)) {
            if (other->domain != work.domain) {
                put_after(work, *other);
            }
        }
    }
    return work;
}

Order::WorkPointer Order::submit(const Submission& submission, const std::string& event) {
    auto work = std::make_shared<const Work>(preview(submission));
    tracks_ = std::max(tracks_, work->track);
    Queue& queue = queues_.try_emplace(submission.queue, Queue{.track = work->track}).first->second;
    if (queue.in_order || submission.fence == Submission::Fence::barrier) {
        queue.last = work;
    } else {
        std::erase_if(queue.unfenced, [&](const WorkPointer& earlier) { return ended(*earlier); });
        queue.unfenced.push_back(work);
    }
    unfinished_[work->track].push_back(work);
    if (!event.empty()) {
        events_[event] = work;
    }
    return work;
}

void Order::await(const Work& work) {
    for (const auto& [track, tick] : work.clock) {
        const auto found = unfinished_.find(track);
        if (found == unfinished_.end()) {
            continue;
        }
        for (auto& waiting = found->second; !waiting.empty() && waiting.front()->tick <= tick; waiting.pop_front()) {
            ended_ms_[{track, waiting.front()->tick}] = now_ms_;
        }
        if (found->second.empty()) {
            unfinished_.erase(found);
        }
    }
}

void Order::await_all() {
    for (const WorkPointer& work : unfinished()) {
        await(*work);
    }
}

std::vector<Order::WorkPointer> Order::racing(const Work& work) const {
    std::vector<WorkPointer> rivals;
    for (const auto& [track, waiting] : unfinished_) {
        for (auto other = waiting.rbegin(); other != waiting.rend() && !work.follows(**other); ++other) {
            if (conflict(work, **other)) {
                rivals.push_back(*other);
            }
        }
    }
    return rivals;
}

std::vector<Order::WorkPointer> Order::unfinished() const {
    std::vector<WorkPointer> all;
    for (const auto& [track, waiting] : unfinished_) {
        all.insert(all.end(), waiting.begin(), waiting.end());
    }
    return all;
}

bool Order::uses_unfinished(std::size_t root, bool only_writes) const {
    return std::ranges::any_of(unfinished(), [&](const WorkPointer& work) {
        return std::ranges::any_of(work->uses,
                                   [&](const Use& use) { return use.root == root && (use.writes || !only_writes); });
    });
}

bool Order::ended(const Work& work) const {
    return work.gate ? !held(work) : ended_ms_.contains({work.track, work.tick});
}

std::uint64_t Order::ended_ms(const Work& work) const {
    return ended_ms_.at({work.track, work.tick});
}

bool Order::held(const Work& work) const {
    return std::ranges::any_of(closed_, [&](std::size_t track) { return work.clock.contains(track); });
}

bool Order::failed(const Work& work) const {
    return std::ranges::any_of(failed_, [&](std::size_t track) { return work.clock.contains(track); });
}

} // namespace bufscope::check
