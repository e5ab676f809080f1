// The calling thread's Python frames.
#pragma once

#include "capture/events.hpp"

namespace bufscope::capture::guest {

/// There is one for each distinct stack, and it lasts as long as the process.
struct PythonStack {
    std::vector<const Frame*> frames;     ///< The innermost first.
    std::vector<std::size_t> layer_calls; ///< Which of them call a PyTorch module.
    bool in_gradient_scaler = false;
};

struct PythonPosition {
    const PythonStack* stack = nullptr;                                ///< Null unless the thread is running Python.
    const void *innermost_layer = nullptr, *outermost_layer = nullptr; ///< The modules of `layer_calls`.
    const void* top_frame = nullptr;
};

/// `caller` is the position of a call that has not returned. That saves reading the frames if Python has not run since.
PythonPosition python_position(const PythonPosition& caller = {});
/// An address inside the Python interpreter, or null.
const void* python_address();
/// Whether the process has a Python whose frames cannot be read.
bool python_is_unknown();

} // namespace bufscope::capture::guest
