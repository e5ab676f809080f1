#pragma once

#include "capture/events.hpp"

#include <span>
#include <string_view>

namespace bufscope::capture::guest {

/// The calling thread's native and Python frames, as cheaply as they can be taken.
class RawStack {
public:
    static constexpr std::size_t max_frames = 64; ///< Of each sort.

    RawStack();

    /// The same for the same stack.
    std::string_view bytes() const {
        return {reinterpret_cast<const char*>(frames_.data()), (native_ + python_) * sizeof(void*)};
    }
    /// Native frames have only their module and offset. Python's replace the interpreter's own.
    Stack describe() const;

private:
    std::array<void*, 2 * max_frames> frames_; ///< Return addresses, and then pointers to Python's `Frame`s.
    std::size_t native_ = 0, python_ = 0;
};

std::string program_path();

// python_frames.cpp
/// Returns how many it gave: none unless this thread is running Python. The frames last as long as the process.
std::size_t take_python_frames(std::span<void*> frames);
/// An address inside the Python interpreter, or null.
const void* python_address();

} // namespace bufscope::capture::guest
