#include "log/timeline.hpp"

#include <algorithm>
#include <utility>

namespace bufscope::timeline {
namespace {

/// The room on the folded axis for the time between commands, and for one that queues nothing, such as `kernel`.
constexpr std::int64_t pause_width = 25'000, command_width = 100'000;

} // namespace

Moments Timeline::since_origin(Moments moments) const {
    for (std::int64_t* time : {&moments.issued, &moments.returned, &moments.queued}) {
        *time -= origin_;
    }
    for (std::optional<std::int64_t>* time : {&moments.handed, &moments.ended}) {
        *time = *time ? std::optional(**time - origin_) : std::nullopt;
    }
    return moments;
}

std::uint32_t Timeline::lane_of(const Schedule& schedule) {
    const bool out_of_order = queues_[schedule.queue].out_of_order;
    const std::tuple key{schedule.queue, schedule.device, out_of_order, schedule.unchecked};
    if (const auto found = lane_indexes_.find(key); found != lane_indexes_.end()) {
        return found->second;
    }
    if (lanes_.size() < max_lanes - 1) {
        lane_indexes_[key] = static_cast<std::uint32_t>(lanes_.size());
        lanes_.push_back({(schedule.queue.empty() ? "default queue" : schedule.queue) +
                              (out_of_order ? ", out of order" : "") + (schedule.unchecked ? ", unchecked" : ""),
                          schedule.device});
    } else if (lanes_.size() < max_lanes) {
        lanes_.push_back({"further queues", ""});
    }
    return static_cast<std::uint32_t>(lanes_.size() - 1);
}

std::uint32_t Timeline::append(Bar bar) {
    Lane& lane = lanes_[bar.lane];
    const auto is_free = [&](const Track& track) {
        return bar.lane == 0 || bars_[track.bars.back()].ended <= bar.queued;
    };
    bar.track = static_cast<std::uint32_t>(std::ranges::find_if(lane.tracks, is_free) - lane.tracks.begin());
    if (bar.track == max_tracks) {
        bar.track = (lane.last_track + 1) % max_tracks;
    } else if (bar.track == lane.tracks.size()) {
        lane.tracks.emplace_back();
    }
    lane.last_track = bar.track;
    std::vector<std::uint32_t>& slots = lane.tracks[bar.track].bars;
    bar.slot = static_cast<std::uint32_t>(slots.size());
    slots.push_back(static_cast<std::uint32_t>(bars_.size()));
    index(bars_.emplace_back(bar));
    return slots.back();
}

void Timeline::index(const Bar& bar) {
    Track& track = lanes_[bar.lane].tracks[bar.track];
    const bool ran = bar.fate == Bar::Fate::ran;
    if (bar.lane != 0) {
        track.queued.set(bar.slot, bar.queued, bar.submitted);
    }
    if (bar.submitted < bar.started) {
        track.submitted.set(bar.slot, bar.submitted, bar.started);
    }
    if (ran) {
        track.running.set(bar.slot, bar.started, bar.ended);
    }
    if (bar.raced) {
        track.raced.set(bar.slot, ran ? bar.started : bar.queued, ran ? bar.ended : bar.queued);
    }
    end_ = std::max(end_, bar.ended == never ? bar.queued : bar.ended);
}

void Timeline::add_arrow(std::uint32_t from, std::uint32_t to) {
    arrows_.emplace(from, to);
    arrows_back_.emplace(to, from);
    follow(from, to);
}

void Timeline::follow(std::uint32_t earlier, std::uint32_t later) {
    const auto work = unsettled_.find(later);
    if (work == unsettled_.end()) {
        return;
    }
    if (const auto ahead = unsettled_.find(earlier); ahead != unsettled_.end()) {
        ahead->second.followers.push_back(later);
        ++work->second.missing;
        return;
    }
    // A gate opens at some time during its command.
    const Bar& bar = bars_[earlier];
    const std::int64_t released = bar.lane == 0 ? bar.started : bar.ended;
    work->second.free_from = std::max(work->second.free_from, released);
    if (bar.lane == 0 || bar.fate == Bar::Fate::unseen) {
        work->second.not_before = std::max(work->second.not_before, released);
    }
}

void Timeline::add_waits(std::uint32_t bar, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        const auto found = signals_.find(name);
        if (found != signals_.end() && found->second.bar) {
            add_arrow(*found->second.bar, bar);
        } else if (found != signals_.end() && unsettled_.contains(bar)) {
            found->second.waiting.push_back(bar);
            ++unsettled_.at(bar).missing;
        }
    }
}

void Timeline::add_work(std::size_t number, const Schedule& schedule, const Moments& moments) {
    const std::uint32_t bar = append({.number = number,
                                      .lane = lane_of(schedule),
                                      .fate = Bar::Fate::pending,
                                      .queued = moments.queued,
                                      .submitted = never,
                                      .started = never,
                                      .ended = never});
    unsettled_[bar] = {moments, schedule.device, !schedule.blocking && !schedule.unchecked};
    add_waits(bar, schedule.after);
    if (QueueFacts& queue = queues_[schedule.queue]; !queue.out_of_order) {
        const auto [last, first] = queue.last_work.try_emplace({schedule.device, schedule.unchecked}, bar);
        if (!first) {
            follow(std::exchange(last->second, bar), bar);
        }
    }
    if (!schedule.event.empty()) {
        signals_[schedule.event] = {bar};
    }
    settle({bar});
}

void Timeline::open_gate(const std::string& name, std::uint32_t opener) {
    Signal& gate = signals_[name];
    if (gate.bar) {
        return;
    }
    gate.bar = opener;
    for (const std::uint32_t bar : gate.waiting) {
        --unsettled_.at(bar).missing;
        add_arrow(opener, bar);
    }
    settle(std::exchange(gate.waiting, {}));
}

void Timeline::add(std::size_t number, const Schedule& schedule) {
    using Act = Schedule::Act;
    if (schedule.moments.issued == 0) {
        return;
    }
    origin_ = bars_.empty() ? schedule.moments.issued : origin_;
    if (schedule.moments.issued < origin_) { // A worker on another node has another clock.
        origin_ = schedule.moments.issued - end_;
    }
    const Moments moments = since_origin(schedule.moments);
    const std::uint32_t bar = append({.number = number,
                                      .queued = moments.issued,
                                      .submitted = moments.issued,
                                      .started = moments.issued,
                                      .ended = moments.returned});
    folding_.shorten_until(moments.issued, pause_width);
    if (schedule.act == Act::work || schedule.act == Act::marker || schedule.act == Act::barrier) {
        folding_.keep(moments.issued, moments.returned);
        add_work(number, schedule, moments);
        return;
    }
    folding_.shorten_until(moments.returned, command_width);
    add_waits(bar, schedule.after);
    if (schedule.act == Act::make_queue) {
        queues_[schedule.queue] = {schedule.out_of_order};
    } else if (schedule.act == Act::make_gate) {
        signals_[schedule.event] = {};
    } else if (schedule.act == Act::open_gate) {
        open_gate(schedule.event, bar);
    }
}

void Timeline::time(Bar& bar, const Unsettled& work) {
    const Moments& moments = work.moments;
    if (!moments.ended || *moments.ended < work.not_before) {
        bar.fate = Bar::Fate::unseen;
        bar.submitted = bar.started = bar.ended = std::max(moments.returned, work.not_before);
    } else if (was_skipped(moments)) {
        bar.fate = Bar::Fate::skipped;
        bar.submitted = bar.started = bar.ended = *moments.ended;
    } else {
        bar.fate = Bar::Fate::ran;
        if (work.device == "host") {
            bar.submitted = bar.started = *moments.handed;
            bar.ended = *moments.ended;
        } else {
            clocks_[work.device].time(bar, moments, work.free_from);
        }
        folding_.keep(*moments.handed, bar.ended);
    }
}

void Timeline::settle(std::vector<std::uint32_t> candidates) {
    for (std::size_t next = 0; next < candidates.size(); ++next) {
        const std::uint32_t bar = candidates[next];
        const auto found = unsettled_.find(bar);
        if (found == unsettled_.end() || found->second.missing != 0 ||
            (found->second.watched && !found->second.moments.ended)) {
            continue;
        }
        const Unsettled work = std::move(unsettled_.extract(found).mapped());
        time(bars_[bar], work);
        index(bars_[bar]);
        for (const std::uint32_t follower : work.followers) {
            --unsettled_.at(follower).missing;
            follow(bar, follower);
            candidates.push_back(follower);
        }
    }
}

void Timeline::complete(std::size_t number, const Moments& moments) {
    const std::optional<std::uint32_t> bar = bar_of(number);
    if (bar && unsettled_.contains(*bar) && moments.issued != 0) {
        unsettled_.at(*bar).moments = since_origin(moments);
        settle({*bar});
    }
}

void Timeline::mark_race(std::size_t number) {
    if (const std::optional<std::uint32_t> bar = bar_of(number)) {
        bars_[*bar].raced = true;
        index(bars_[*bar]);
    }
}

std::optional<std::uint32_t> Timeline::bar_of(std::size_t number) const {
    const auto next = std::ranges::upper_bound(bars_, number, {}, &Bar::number);
    if (next == bars_.begin() || std::prev(next)->number != number) {
        return std::nullopt;
    }
    return static_cast<std::uint32_t>(next - bars_.begin() - 1);
}

} // namespace bufscope::timeline
