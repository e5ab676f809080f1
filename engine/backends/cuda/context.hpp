// What the parts of the CUDA back end share.
#pragma once

#include "backends/builtin.hpp"
#include "backends/cuda/nvrtc.hpp"
#include "backends/cuda/raw.hpp"
#include "backends/direct.hpp"

#include <map>
#include <mutex>

namespace bufscope::backend::cuda {

/// Only what `same_device` compares.
DeviceInfo identify_device(CUdevice device);
DeviceInfo describe_device(CUdevice device);
Target target_of(CUdevice device);
int attribute(CUdevice device, CUdevice_attribute name);

class CuKernel : public Kernel {
public:
    std::shared_ptr<Memory> variable(const std::string& name) override;

    CUcontext context = nullptr;
    std::shared_ptr<CUmod_st> module;
    CUfunction function = nullptr;
};

/// A primary context, which is never released, or a foreign one, which its owner keeps alive.
class Context {
public:
    /// Tries the routes to Bufscope's own kernels: the fat binaries, and then NVRTC.
    Context(CUcontext context, CUdevice id);

    /// Builds the user's kernel with NVRTC.
    std::shared_ptr<CuKernel> compile(const std::string& source, const std::string& entry,
                                      std::span<const std::string> options) const;
    CuKernel& builtin(const BuiltinLaunch& launch);
    /// What the driver really loads, which discovery can only predict.
    const Ability& builtin_kernels() const { return builtin_kernels_; }

    const CUcontext handle;
    const CUdevice device;

private:
    std::shared_ptr<CUmod_st> fatbin_module(Library library);

    Ability builtin_kernels_;
    bool loads_fatbins_ = true;
    std::mutex mutex_;
    std::map<Library, std::shared_ptr<CUmod_st>> libraries_;
    std::map<std::string, std::shared_ptr<CuKernel>> builtins_;
};

/// Why the driver will not load this build's fat binaries on the card; empty if it will.
std::string fatbin_obstacle(Target target);

class CuMemory : public Memory {
public:
    CuMemory(CUcontext owner, CUdeviceptr pointer, std::uint64_t size, std::function<void()> release);
    ~CuMemory() override;
    CuMemory(const CuMemory&) = delete;
    CuMemory& operator=(const CuMemory&) = delete;

    std::vector<std::pair<std::string, std::string>> handles(std::uint64_t offset_bytes) const override;

    const CUcontext context;

private:
    std::function<void()> release_;
};

/// These need the context to be current.
std::shared_ptr<Memory> allocate_memory(CUcontext context, const Request& request);
std::shared_ptr<Memory> open_ipc_memory(CUcontext context, std::span<const std::byte> handle);
Foreign adopt_memory(CUcontext context, CUdeviceptr pointer, Ownership ownership);
/// It does not ask for the allocation's bounds, which for virtual memory take in addresses that are not mapped.
Foreign adopt_range(CUcontext context, CUdeviceptr base, std::uint64_t bytes, Ownership ownership);

class CuEvent : public Event {
public:
    explicit CuEvent(CUcontext owner) : context(owner) {}
    ~CuEvent() override;
    CuEvent(const CuEvent&) = delete;
    CuEvent& operator=(const CuEvent&) = delete;

    void wait() override;
    /// CUDA tells only the time between two events, so the start is 0.
    Stamps stamps() override;

    CUcontext context;
    CUevent start = nullptr, stop = nullptr;
};

std::unique_ptr<direct::Driver> create_direct_driver(Device& device);
std::unique_ptr<Queue> create_queue(std::shared_ptr<Context> context);
std::shared_ptr<CUstream_st> create_stream(CUcontext context);
/// Empty for a pattern that no memset takes.
std::string_view memset_name(std::uint64_t pattern_bytes);
/// These need the stream's context to be current.
void enqueue_memset(CUstream stream, Place target, std::uint64_t bytes, std::span<const std::byte> pattern);
void enqueue_launch(CUstream stream, Kernel& kernel, std::span<const Argument> arguments, const Grid& grid);

inline int ordinal_of(const DeviceInfo& info) {
    return std::stoi(info.id.substr(info.id.find(':') + 1));
}

inline CUdeviceptr pointer_of(Place place) {
    return place.memory->address + place.offset_bytes;
}

} // namespace bufscope::backend::cuda
