// What a back end answers for the abilities that it leaves out.
#include "backends/seam.hpp"

#include "core/errors.hpp"

namespace bufscope::backend {

void Queue::launch(Kernel& /*kernel*/, std::span<const Argument> /*arguments*/, const Grid& /*grid*/) {
    refuse(ErrorCode::unsupported, "this device has no kernel language");
}

void Queue::prefetch(Place /*place*/, std::uint64_t /*bytes*/, bool /*to_host*/) {
    refuse(ErrorCode::unsupported, "this device has no managed memory");
}

std::shared_ptr<Kernel> Device::compile(const std::string& /*source*/, const std::string& /*entry*/) {
    refuse(ErrorCode::unsupported, "{} cannot build kernels: {}", info.id, info.user_kernels.reason);
}

std::shared_ptr<Memory> Device::attach(std::span<const std::byte> /*ipc_handle*/) {
    refuse(ErrorCode::unsupported, "{} cannot attach: {}", info.id, info.attach.reason);
}

void Device::advise(Place /*place*/, std::uint64_t /*bytes*/, Advice /*advice*/) {
    refuse(ErrorCode::unsupported, "{} has no managed memory", info.id);
}

} // namespace bufscope::backend
