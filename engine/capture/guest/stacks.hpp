#pragma once

#include "capture/guest/python_frames.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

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

/// A return address, and where on the thread's stack it lies.
struct ReturnAddress {
    const std::uintptr_t* place = nullptr; ///< Null if it was not found there.
    std::uintptr_t address = 0;
};

/// The calling thread's stack. Taking it costs a microsecond or more for each native frame.
class RawStack {
public:
    explicit RawStack(const Surroundings& around = surroundings());

    /// The same for the same native frames, and never 0.
    std::uint64_t native_hash() const;
    /// Native frames have only their module and offset.
    Stack describe() const;
    /// Whether a library with this in its path is among the callers.
    bool passes_through(std::string_view library) const;
    /// The innermost first. They end at Python's interpreter, whose frames Python's own replace.
    std::span<const ReturnAddress> returns() const { return returns_; }

private:
    Surroundings surroundings_;
    std::vector<ReturnAddress> returns_;
};

/// Recognises a stack without unwinding it. A return address fixes the size of its function's frame, so if the stack
/// pointer and each return address are as they were, so is the stack.
class KnownStacks {
public:
    /// `key` comes from the stack pointer. Gives the `native_hash`, or 0 for a new stack, whose key it leaves in `key`.
    std::uint64_t find(std::uint64_t& key) const;
    /// Only the return addresses from `innermost` on count.
    void add(std::uint64_t key, const RawStack& stack, const void* innermost);

private:
    struct Known {
        std::uint64_t hash = 0;
        std::vector<ReturnAddress> returns;
    };

    /// A stack whose key is taken gets another from the first return address in which it differs.
    boost::unordered_flat_map<std::uint64_t, Known> by_key_;
};

std::string program_path();

} // namespace bufscope::capture::guest
