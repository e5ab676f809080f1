#include "profile/stack_table.hpp"

#include "capture/objects.hpp"

#include <algorithm>

namespace bufscope::profile {

std::size_t StackTable::SameLine::operator()(const capture::Frame& frame) const {
    return std::hash<std::string>()(frame.function) +
           (frame.function.empty() && frame.line == 0 ? frame.offset : frame.line);
}

bool StackTable::SameLine::operator()(const capture::Frame& one, const capture::Frame& other) const {
    return std::tie(one.line, one.sort, one.function, one.file, one.module) ==
               std::tie(other.line, other.sort, other.function, other.file, other.module) &&
           (one.line != 0 || !one.function.empty() || one.offset == other.offset);
}

Index StackTable::add(const capture::Frame& frame) {
    const auto [known, added] = frame_numbers_.try_emplace(frame, static_cast<Index>(frames_.size()));
    if (added) {
        frames_.push_back(frame);
        ranks_.push_back(own_rank(frame));
    }
    return known->second;
}

Index StackTable::add(std::vector<Index> frames) {
    const auto [known, added] = stack_numbers_.try_emplace(frames, static_cast<Index>(stacks_.size()));
    if (added) {
        const auto innermost = [&](capture::Frame::Sort sort) {
            const auto found = std::ranges::find(frames, sort, [this](Index frame) { return frames_[frame].sort; });
            return found != frames.end() ? *found : 0;
        };
        Stack& made = stacks_.emplace_back();
        made.place = std::ranges::max(frames, {}, [this](Index frame) { return ranks_[frame]; });
        made.operation = innermost(capture::Frame::Sort::operation);
        made.layer = innermost(capture::Frame::Sort::layer);
        has_operations_ = has_operations_ || made.operation != 0;
        has_layers_ = has_layers_ || made.layer != 0;
        made.frames = std::move(frames);
    }
    return known->second;
}

Index StackTable::find(const capture::Stack& stack) const {
    std::vector<Index> numbers;
    for (const capture::Frame& each : stack.frames) {
        const auto known = frame_numbers_.find(each);
        numbers.push_back(known != frame_numbers_.end() ? known->second : 0);
    }
    const auto known = stack_numbers_.find(numbers);
    return known != stack_numbers_.end() ? known->second : 0;
}

std::string StackTable::text(Index frame) const {
    return frame != 0 ? place_text(frames_[frame]) : "";
}

std::vector<Index> StackTable::own_frames(Index stack) const {
    const Stack& all = stacks_[stack];
    const capture::Frame& place = frames_[all.place];
    std::vector<Index> own;
    for (const Index number : all.frames) {
        // Where the program has no lines, or is installed itself, its other frames are no better than its best.
        const capture::Frame& each = frames_[number];
        if (each.sort != capture::Frame::Sort::code ||
            ((each.line != 0 || place.line == 0) && (!is_installed(each) || is_installed(place)))) {
            own.push_back(number);
        }
        if (each.function == "main" && !each.module.empty() && std::ranges::count(own, all.place) != 0) {
            break;
        }
    }
    return own;
}

} // namespace bufscope::profile
