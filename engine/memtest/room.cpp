#include "memtest/room.hpp"

#include "backends/host/room.hpp"
#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace bufscope::memtest {
namespace {

/// For the driver's compiler, the staging memory and the client.
constexpr std::uint64_t host_margin_bytes = 256 << 20;

} // namespace

bool uses_host_memory(const DeviceInfo& info) {
    return !info.gpu || info.unified_memory;
}

SizeLimits size_limits_on(const Device& device, const measure::Card& card, std::uint64_t overhead_bytes) {
    const std::optional<std::uint64_t> told = device.free_bytes() ? device.free_bytes() : card.free_bytes();
    const std::uint64_t free =
        less_by(told.value_or(less_by(device.info().memory_bytes, device.allocated_bytes())), overhead_bytes);
    if (uses_host_memory(device.info())) {
        const std::uint64_t host = less_by(backend::host::available_bytes(), 2 * host_margin_bytes + overhead_bytes);
        return {std::min(free, host), std::min(free / 8 * 7, host / 4 * 3)};
    }
    return {free, told ? less_by(free, std::max<std::uint64_t>(free / 64, 256 << 20)) : free / 4 * 3};
}

void require_host_margin() {
    if (const std::uint64_t room = backend::host::available_bytes(); room < host_margin_bytes) {
        refuse(ErrorCode::out_of_memory,
               "the host has only {} left, so the test stopped taking more: give a smaller size", format_bytes(room));
    }
}

} // namespace bufscope::memtest
