// The ways into the three back ends. `discover` never throws: what went wrong is a problem in its catalog.
#pragma once

#include "backends/direct.hpp"

#include <bufscope/error.hpp>

#include <cerrno>
#include <cstring>

namespace bufscope::backend {

/// Whether the library could not be opened because there is no such file, rather than because it or a library that it
/// needs is broken. `error` is from `SharedLibrary`.
inline bool is_not_installed(const std::string& library, const Error& error) {
    const std::string_view message = error.what();
    return message.starts_with(library + ": ") && message.ends_with(std::strerror(ENOENT));
}

namespace host {
DeviceInfo describe();
std::shared_ptr<Device> open(const DeviceInfo& info);
/// Memory that the caller owns. Its `host` and `address` may be set later, before its first use.
std::shared_ptr<Memory> borrow(std::byte* pointer, std::uint64_t bytes);
} // namespace host

namespace opencl {
/// The devices have no ids yet.
Catalog discover();
/// Opens the device that has this description. Of several that do, it passes over `twins_before`.
std::shared_ptr<Device> open(const DeviceInfo& info, std::size_t twins_before);
Foreign wrap(void* cl_mem_handle, Ownership ownership, const FindContext& find);
std::unique_ptr<direct::Driver> open_direct(Device& device);
} // namespace opencl

namespace cuda {
Catalog discover();
std::shared_ptr<Device> open(const DeviceInfo& info);
Foreign wrap(std::uintptr_t pointer, Ownership ownership, const FindContext& find);
std::unique_ptr<direct::Driver> open_direct(Device& device);
} // namespace cuda

} // namespace bufscope::backend
