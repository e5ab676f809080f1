#pragma once

#include "capture/guest/python_frames.hpp"

#include <span>
#include <string_view>

namespace bufscope::capture::guest {

/// All of a stack but its native frames. What it points to lasts as long as the process.
struct Surroundings {
    const PythonStack* python = nullptr;
    const PythonStack* forward = nullptr; ///< In a backward pass: where the operator was called in the forward pass.
    const Frame* layer = nullptr;
    std::array<const Frame*, 8> operations = {}; ///< The innermost first, and then null.
};

/// A guest that follows a framework replaces it.
inline Surroundings (*surroundings)() = [] { return Surroundings{python_position().stack}; };

/// The calling thread's stack, as cheaply as it can be taken.
class RawStack {
public:
    static constexpr std::size_t max_native_frames = 64;

    RawStack();

    /// The same for the same stack.
    std::string_view bytes() const {
        return {reinterpret_cast<const char*>(this), sizeof surroundings_ + count_ * sizeof(void*)};
    }
    /// Native frames have only their module and offset. Python's replace the interpreter's own.
    Stack describe() const;
    /// Whether a library with this in its path is among the callers.
    bool passes_through(std::string_view library) const;

private:
    Surroundings surroundings_;
    std::array<void*, max_native_frames> returns_;
    std::size_t count_ = 0;
};

std::string program_path();

} // namespace bufscope::capture::guest
