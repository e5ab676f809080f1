#pragma once

#include "capture/symbols.hpp"

namespace bufscope::capture {

/// Writes one process's stacks as `FrameList`s, and each of their frames only once.
class StackWriter {
public:
    /// Appends the records. Native frames get their functions and lines.
    void write(const Stack& stack, Symbols& symbols, std::string& records);

private:
    struct Hash {
        std::size_t operator()(const Frame& frame) const {
            return std::hash<std::string>()(frame.function) ^ (frame.offset + frame.line);
        }
    };

    void drop_runtime(std::vector<Id>& frames) const;

    /// What each frame has become: the number of the first, and how many.
    std::unordered_map<Frame, std::pair<Id, std::size_t>, Hash> known_;
    /// For each frame from 1: its function, and whether it is part of CUDA's runtime.
    std::vector<std::pair<std::string, bool>> functions_{1};
};

} // namespace bufscope::capture
