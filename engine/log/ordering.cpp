#include "log/ordering.hpp"

#include <algorithm>
#include <utility>

namespace bufscope::timeline {

bool Ordering::knows(Clocks::Clock clock, JobId id) const {
    const Job& known = jobs_[id];
    return known.position != 0 && clocks_.position(clock, known.chain) >= known.position;
}

std::optional<Ordering::JobId> Ordering::named(const std::string& name) const {
    const auto found = events_.find(name);
    return found != events_.end() ? std::optional(found->second) : std::nullopt;
}

std::uint32_t Ordering::floor(JobId id, std::uint32_t queue) const {
    return clocks_.position(jobs_[id].before, backlogs_.at(queue).chain);
}

void Ordering::forget_jobs() {
    clocks_ = {};
    host_ = {};
    jobs_.clear();
    by_position_.clear();
    unwaited_ = waited_positions_ = chains_ = 0;
    backlogs_.clear();
    events_.clear();
    maps_.clear();
    uses_.clear();
    queues_.clear();
    queue_indexes_.clear();
    for (auto& [thread, call] : calls_) {
        call.awaited.clear();
    }
}

void Ordering::forget_queue(const std::string& name) {
    made_out_of_order_.erase(name);
    queue_indexes_.erase({name, "", false});
    queue_indexes_.erase({name, "", true});
}

std::uint32_t Ordering::queue_of(const Schedule& schedule) {
    const bool named = !schedule.queue.empty();
    const auto [entry, added] = queue_indexes_.try_emplace(
        {schedule.queue, named ? "" : schedule.device, schedule.unchecked}, static_cast<std::uint32_t>(queues_.size()));
    if (added) {
        queues_.push_back({schedule.queue, schedule.device, made_out_of_order_.contains(schedule.queue)});
    }
    return entry->second;
}

Ordering::JobId Ordering::new_job(std::vector<JobId> waits) {
    const auto id = static_cast<JobId>(jobs_.size());
    Job made{.waits = std::move(waits)};
    for (const JobId wait : made.waits) {
        if (jobs_[wait].position == 0) {
            jobs_[wait].followers.push_back(id);
            ++made.unreleased;
        }
    }
    jobs_.push_back(std::move(made));
    ++held_;
    return id;
}

void Ordering::release(JobId first) {
    std::vector<JobId> ready{first};
    for (std::size_t next = 0; next < ready.size() && jobs_[first].unreleased == 0; ++next) {
        const JobId id = ready[next];
        Job& freed = jobs_[id];
        freed.before = host_;
        for (const JobId wait : std::exchange(freed.waits, {})) {
            const Job& earlier = jobs_[wait];
            freed.before = clocks_.join(freed.before, earlier.before);
            if (earlier.chain != freed.chain && !knows(freed.before, wait)) {
                freed.before = clocks_.with(freed.before, earlier.chain, earlier.position);
            }
        }
        by_position_.push_back(id);
        freed.position = static_cast<std::uint32_t>(by_position_.size());
        --held_;
        (*released_)(id);
        for (const JobId follower : std::exchange(freed.followers, {})) {
            if (--jobs_[follower].unreleased == 0) {
                ready.push_back(follower);
            }
        }
    }
}

void Ordering::host_waits(JobId id) {
    if (const Job& awaited = jobs_[id]; awaited.position != 0 && !host_knows(id)) {
        host_ = clocks_.with(clocks_.join(host_, awaited.before), awaited.chain, awaited.position);
    }
    while (unwaited_ < jobs_.size() && host_knows(static_cast<JobId>(unwaited_))) {
        ++unwaited_;
    }
}

void Ordering::call_waits(JobId id) {
    if (caller_) {
        calls_[*caller_].awaited.push_back(id);
    } else {
        host_waits(id);
    }
}

void Ordering::begin_call(HostThread thread, const Moments& moments) {
    std::erase_if(calls_, [&](const auto& call) {
        const bool returned = call.first == thread || call.second.returned <= moments.issued;
        if (returned) {
            std::ranges::for_each(call.second.awaited, [this](JobId id) { host_waits(id); });
        }
        return returned;
    });
    caller_ = thread.is_own() ? std::nullopt : std::optional(thread);
    if (caller_) {
        calls_[thread] = {moments.returned};
    }
}

void Ordering::enlist(Group& group, JobId id) const {
    if (!group.empty() && jobs_[group.back()].chain == jobs_[id].chain) {
        group.pop_back();
    }
    group.push_back(id);
}

/// One job that does nothing takes the group's place, so that no member is gathered twice.
void Ordering::gather(Group& group, std::vector<JobId>& waits) {
    if (group.size() > 1) {
        const JobId joint = new_job(std::move(group));
        jobs_[joint].chain = chains_++;
        release(joint);
        group = {joint};
    }
    waits.insert(waits.end(), group.begin(), group.end());
}

std::vector<Ordering::JobId> Ordering::named_and_drained(const Schedule& schedule) {
    std::vector<JobId> waits;
    for (const std::string& name : schedule.after) {
        if (const std::optional<JobId> id = named(name)) {
            waits.push_back(*id);
        }
    }
    for (const Drain& drain : schedule.drains) {
        if (const auto map = maps_.find(drain.allocation); map != maps_.end() && !drain.only_writes) {
            waits.push_back(map->second); // An unmap waits for its map.
        }
        for (auto& [side, uses] : uses_[drain.allocation]) {
            if (!side.second) {
                gather(uses.writes, waits);
            }
            if (!side.second && !drain.only_writes) {
                gather(uses.reads, waits);
            }
        }
    }
    return waits;
}

/// Between ordinary and unchecked work it is the host that waits, so all that comes later is ordered too.
void Ordering::cross_sides(const Schedule& schedule) {
    std::vector<JobId> awaited = named_and_drained({.after = schedule.after});
    std::erase_if(awaited, [&](JobId id) { return jobs_[id].unchecked == schedule.unchecked; });
    if (schedule.unchecked) {
        std::ranges::copy(named_and_drained({.drains = schedule.drains}), std::back_inserter(awaited));
    } else {
        for (const Touch& access : schedule.accesses) {
            for (auto& [side, uses] : uses_[access.allocation]) {
                if (side.second) {
                    gather(uses.writes, awaited);
                }
                if (side.second && (access.access != Touch::Access::read || !schedule.only_reads_back)) {
                    gather(uses.reads, awaited);
                }
            }
        }
    }
    std::ranges::for_each(awaited, [this](JobId id) { host_waits(id); });
}

/// What the scheduler orders unasked: a mapping after its map, and devices that share an allocation.
void Ordering::add_implied(const Schedule& schedule, std::vector<JobId>& waits) {
    std::map<std::uint64_t, bool> written;
    for (const Touch& access : schedule.accesses) {
        written[access.allocation] |= access.access != Touch::Access::read;
    }
    for (const auto& [allocation, writes] : written) {
        if (const auto map = maps_.find(allocation); map != maps_.end()) {
            waits.push_back(map->second);
        }
        for (auto& [side, uses] : uses_[allocation]) {
            if (!schedule.unchecked && !side.second && side.first != schedule.device) {
                gather(uses.writes, waits);
                if (writes) {
                    gather(uses.reads, waits);
                }
            }
        }
    }
}

void Ordering::add_work(const Schedule& schedule, const std::function<void(JobId)>& made) {
    const std::uint32_t index = queue_of(schedule);
    const bool in_order = !queues_[index].out_of_order;
    const auto [entry, added] = backlogs_.try_emplace(index);
    Backlog& backlog = entry->second;
    if (added) {
        backlog.chain = chains_++;
    }
    std::vector<JobId> waits = named_and_drained(schedule);
    add_implied(schedule, waits);
    if (backlog.fence) {
        waits.push_back(*backlog.fence);
    }
    if (schedule.act != Schedule::Act::work && schedule.after.empty()) {
        gather(backlog.all, waits);
    }
    const JobId id = new_job(std::move(waits));
    jobs_[id].queue = index;
    jobs_[id].unchecked = schedule.unchecked;
    jobs_[id].chain = in_order ? backlog.chain : chains_++;
    if (in_order || schedule.act == Schedule::Act::barrier) {
        backlog.fence = id;
    }
    enlist(backlog.all, id);
    if (!schedule.event.empty()) {
        events_[schedule.event] = id;
    }
    if (schedule.mapping != 0) {
        maps_[schedule.mapping] = id;
    }
    for (const Touch& access : schedule.accesses) {
        Uses& uses = uses_[access.allocation][{schedule.device, schedule.unchecked}];
        enlist(access.access == Touch::Access::read ? uses.reads : uses.writes, id);
    }
    made(id);
    release(id);
    std::vector<JobId> awaited(schedule.blocking ? 1 : 0, id);
    if (schedule.finishes_queue) {
        gather(backlog.all, awaited);
    }
    std::ranges::for_each(awaited, [this](JobId each) { call_waits(each); });
}

void Ordering::add(const Schedule& schedule, const std::function<void(JobId)>& made,
                   const std::function<void(JobId)>& released) {
    using Act = Schedule::Act;
    released_ = &released;
    switch (schedule.act) {
    case Act::nothing:
        break;
    case Act::work:
    case Act::marker:
    case Act::barrier:
        cross_sides(schedule);
        add_work(schedule, made);
        break;
    case Act::make_queue:
        forget_queue(schedule.queue);
        if (schedule.out_of_order) {
            made_out_of_order_.insert(schedule.queue);
        }
        break;
    case Act::make_gate:
        events_[schedule.event] = new_job({});
        jobs_.back().chain = chains_++;
        break;
    case Act::open_gate:
        if (const auto gate = events_.find(schedule.event);
            gate != events_.end() && jobs_[gate->second].position == 0) {
            release(gate->second);
            host_waits(gate->second);
        }
        break;
    case Act::wait:
        std::ranges::for_each(named_and_drained(schedule), [this](JobId id) { call_waits(id); });
        break;
    case Act::wait_for_all:
        // The latest first, since each brings all that came before it.
        for (std::size_t at = by_position_.size(); at > waited_positions_; --at) {
            call_waits(by_position_[at - 1]);
        }
        while (waited_positions_ < by_position_.size() && host_knows(by_position_[waited_positions_])) {
            ++waited_positions_;
        }
        break;
    }
    released_ = nullptr;
}

} // namespace bufscope::timeline
