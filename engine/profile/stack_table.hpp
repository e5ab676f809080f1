#pragma once

#include "capture/events.hpp"

#include <map>
#include <unordered_map>

namespace bufscope::profile {

using Index = std::uint32_t;
inline constexpr Index none = UINT32_MAX;

/// The frames and stacks of all processes, each kept once. Frame 0 and stack 0 are empty.
class StackTable {
public:
    struct Stack {
        std::vector<Index> frames = {}; ///< The innermost first.
        /// Among the frames: the one that a person would look at, and the innermost operator and layer.
        Index place = 0, operation = 0, layer = 0;
    };

    Index add(const capture::Frame& frame);
    Index add(std::vector<Index> frames);
    /// 0 if it has not been added.
    Index find(const capture::Stack& stack) const;

    std::size_t size() const { return stacks_.size(); }
    std::size_t frame_count() const { return frames_.size(); }
    bool has_operations() const { return has_operations_; }
    bool has_layers() const { return has_layers_; }
    const Stack& operator[](Index stack) const { return stacks_[stack]; }
    const capture::Frame& frame(Index frame) const { return frames_[frame]; }
    /// As "solver.c:88". Empty for frame 0.
    std::string text(Index frame) const;
    /// Its frames without those of installed libraries and of the start-up code.
    std::vector<Index> own_frames(Index stack) const;

private:
    /// Frames of one function and line are the same, whatever their addresses.
    struct SameLine {
        std::size_t operator()(const capture::Frame& frame) const;
        bool operator()(const capture::Frame& one, const capture::Frame& other) const;
    };

    std::vector<capture::Frame> frames_{1};
    std::vector<int> ranks_{-2}; ///< `own_rank` of each frame.
    std::vector<Stack> stacks_{1};
    bool has_operations_ = false, has_layers_ = false;
    std::unordered_map<capture::Frame, Index, SameLine, SameLine> frame_numbers_;
    std::map<std::vector<Index>, Index> stack_numbers_{{{}, 0}};
};

} // namespace bufscope::profile
