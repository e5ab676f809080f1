// What the parts of the OpenCL back end share.
#pragma once

#include "backends/builtin.hpp"
#include "backends/direct.hpp"
#include "backends/opencl/quirks.hpp"
#include "backends/opencl/raw.hpp"

#include <map>
#include <mutex>

namespace bufscope::backend::opencl {

std::vector<cl_platform_id> list_platforms();
std::vector<cl_device_id> list_devices(cl_platform_id platform);
/// Only what `same_device` compares, and the extensions.
DeviceInfo identify_device(cl_device_id device);
DeviceInfo describe_device(cl_device_id device);
/// 12 for "OpenCL 1.2 …".
int version_of(const DeviceInfo& info);

class ClKernel : public Kernel {
public:
    /// Sets an argument that is not a buffer, and gives the driver's status. `target` is `handle` or a copy of it.
    cl_int set_value(cl_kernel target, cl_uint index, const Argument& argument);

    cl_context context = nullptr; ///< The program keeps it alive.
    Owned<cl_program> program;
    std::string entry;
    Owned<cl_kernel> handle;
    std::mutex mutex; ///< Arguments are state of the kernel, so setting them and launching must not interleave.

private:
    /// By their settings. A kernel does not retain its arguments.
    std::map<std::tuple<bool, Sampler::Addressing, bool>, Owned<cl_sampler>> samplers_;
};

class Context {
public:
    Context(Owned<cl_context> owned, cl_device_id id, const DeviceInfo& info);

    std::shared_ptr<ClKernel> build(const std::string& source, const std::string& entry,
                                    const std::string& options) const;
    /// Builds the user's kernel, and reads its parameters and limits.
    std::shared_ptr<ClKernel> compile(const std::string& source, const std::string& entry,
                                      std::span<const std::string> options) const;
    /// Builds it on first use.
    ClKernel& builtin(const BuiltinLaunch& launch);

    const Owned<cl_context> handle;
    const cl_device_id device;
    const int version;
    const Quirks quirks;

private:
    std::mutex mutex_;
    std::map<std::string, std::pair<std::mutex, std::shared_ptr<ClKernel>>> builtins_;
};

std::shared_ptr<Memory> allocate_memory(const std::shared_ptr<Context>& context, const Request& request, bool unified);
cl_mem_flags buffer_flags(const Request& request);
/// A buffer that was created with these arguments. `adopt_memory` asks the driver for them.
std::shared_ptr<Memory> memory_of(Owned<cl_mem> buffer, cl_mem_flags flags, std::uint64_t bytes,
                                  const void* host_address, bool unified);
std::shared_ptr<Memory> adopt_memory(Owned<cl_mem> buffer, bool unified);
/// Memory that the caller keeps alive.
std::shared_ptr<Memory> borrow_svm(std::uintptr_t address, std::uint64_t bytes, bool zero_copy);
Owned<cl_mem> create_sub_buffer(cl_mem parent, std::uint64_t offset_bytes, std::uint64_t bytes);
std::unique_ptr<direct::Driver> create_direct_driver(Device& device);
std::unique_ptr<Queue> create_queue(std::shared_ptr<Context> context, Order order);

inline Owned<cl_mem> create_buffer(cl_context context, cl_mem_flags flags, std::uint64_t bytes,
                                   std::byte* from = nullptr) {
    return own(cl().CreateBuffer.create(context, flags, bytes, from), cl().ReleaseMemObject);
}

inline Owned<cl_command_queue> create_command_queue(cl_context context, cl_device_id device, Order order, bool timed) {
    const cl_command_queue_properties properties =
        (timed ? CL_QUEUE_PROFILING_ENABLE : 0) | (order == Order::out ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
    return own(cl().CreateCommandQueue.create(context, device, properties), cl().ReleaseCommandQueue);
}

/// Shared virtual memory has an address and no cl_mem.
inline bool is_svm(const Memory& memory) {
    return memory.object == nullptr;
}

inline cl_mem buffer_of(Place place) {
    return static_cast<cl_mem>(place.memory->object);
}

inline void* svm_of(Place place) {
    return reinterpret_cast<void*>(place.memory->address + place.offset_bytes);
}

} // namespace bufscope::backend::opencl
