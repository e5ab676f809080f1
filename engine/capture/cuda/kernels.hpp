// What can be learnt of a kernel from its name and the driver, and of a launch from its arguments.
#pragma once

#include "capture/cuda/state.hpp"

namespace bufscope::capture::cuda {

/// Takes the lock itself. `symbol` may be null.
const KnownKernel& kernel_of(CUfunction function, const char* symbol);

/// The two ways in which a launch gives its arguments.
struct LaunchArguments {
    void** each = nullptr;
    void** extra = nullptr;

    /// Empty if the launch does not have it.
    std::string_view bytes_of(const KnownKernel& kernel, std::size_t parameter) const;
};

/// An argument, or a word inside one, that is an address in known memory.
struct Pointer {
    std::uint64_t address = 0;
    MemoryRef memory;
    std::size_t parameter = 0;
};

template <class T>
using Few = boost::container::small_vector<T, 8>;

/// With the lock: the arguments' words that may be addresses, in rising order. A struct's unused members may hold stale
/// ones.
Few<std::uint64_t> addresses_in(const KnownKernel& kernel, const LaunchArguments& arguments);

/// A launch's arrays, when no operator declares them.
struct KernelArrays {
    Few<Pointer> pointers;
    Few<View> views; ///< One for each pointer. Its type is `unknown_bytes` if nothing tells it.
    bool given_nan = false;
};

/// With the lock. `tensors` are those that Python gave to the kernel.
KernelArrays arrays_of(const KnownKernel& kernel, const LaunchArguments& arguments, std::span<const View> tensors);

} // namespace bufscope::capture::cuda
