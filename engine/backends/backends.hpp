// The ways into the back ends.
#pragma once

#include "apis/api.hpp"
#include "backends/seam.hpp"

#include <bufscope/error.hpp>

#include <cerrno>
#include <cstring>

namespace bufscope::backend {

struct Backend {
    const ApiInfo* api;
    /// It never throws: what went wrong is a problem in its catalog. Devices that are numbered by platform have no ids
    /// yet.
    Catalog (*discover)();
    /// Opens the device that has this description. Of several that do, it passes over `twins_before`.
    std::shared_ptr<Device> (*open)(const DeviceInfo& info, std::size_t twins_before);
};

const Backend& backend_of(const ApiInfo& api);

/// Whether the library could not be opened because there is no such file, rather than because it or a library that it
/// needs is broken. `error` is from `SharedLibrary`.
inline bool is_not_installed(std::string_view library, const Error& error) {
    const std::string_view message = error.what();
    return message.starts_with(std::string(library) + ": ") && message.ends_with(std::strerror(ENOENT));
}

namespace host {
DeviceInfo describe();
std::shared_ptr<Device> open(const DeviceInfo& info, std::size_t twins_before = 0);
/// Memory that the caller owns. Its `host` and `address` may be set later, before its first use.
std::shared_ptr<Memory> borrow(std::byte* pointer, std::uint64_t bytes);
} // namespace host

namespace opencl {
Catalog discover();
std::shared_ptr<Device> open(const DeviceInfo& info, std::size_t twins_before);
Foreign wrap(void* cl_mem_handle, Ownership ownership, const FindContext& find);
} // namespace opencl

namespace cuda {
Catalog discover();
std::shared_ptr<Device> open(const DeviceInfo& info, std::size_t twins_before);
Foreign wrap(std::uintptr_t pointer, Ownership ownership, const FindContext& find);
} // namespace cuda

} // namespace bufscope::backend
