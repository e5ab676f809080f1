// The ways into the three back ends. `discover` never throws: what went wrong is a problem in its catalog.
#pragma once

#include "backends/direct.hpp"

namespace bufscope::backend {

namespace host {
DeviceInfo describe();
std::shared_ptr<Device> open(const DeviceInfo& info);
/// Memory that the caller owns. Its `host` and `address` may be set later, before its first use.
std::shared_ptr<Memory> borrow(std::byte* pointer, std::uint64_t bytes);
} // namespace host

namespace opencl {
/// The devices have no ids yet.
Catalog discover();
/// Finds the platform by its name, and the device by the number that ends its id.
std::shared_ptr<Device> open(const DeviceInfo& info);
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
