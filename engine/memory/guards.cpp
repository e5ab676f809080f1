#include "core/errors.hpp"
#include "memory/plan.hpp"

namespace bufscope::detail {
namespace {

/// It changes from byte to byte, so that no constant that a kernel writes can match much of it.
std::byte guard_byte(std::uint64_t index) {
    return static_cast<std::byte>(0x80U | ((0x25 + index * 37) % 127));
}

Piece guard_of(const std::shared_ptr<Allocation>& allocation, bool back) {
    const std::uint64_t bytes = back ? allocation->back_guard_bytes : allocation->front_guard_bytes;
    return flat_buffer(allocation, {}, back ? allocation->memory->bytes - bytes : 0, bytes);
}

/// Says what has changed, or nothing, and how far from the buffer that reaches.
std::pair<std::string, std::uint64_t> inspect_guard(const Piece& guard, bool back) {
    std::vector<std::byte> block(std::min(guard.bytes, staging_bytes));
    std::uint64_t changed = 0, reach = 0;
    for (std::uint64_t done = 0; done < guard.bytes; done += block.size()) {
        const std::uint64_t bytes = std::min<std::uint64_t>(block.size(), guard.bytes - done);
        fetch(guard.part(done, bytes), block.data());
        for (std::uint64_t i = 0; i < bytes; ++i) {
            if (block[i] != guard_byte(done + i)) {
                ++changed;
                reach = std::max(reach, back ? done + i + 1 : guard.bytes - done - i);
            }
        }
    }
    return {changed == 0 ? ""
                         : fmt::format("{} guard bytes, up to {} B {}", changed, reach,
                                       back ? "past the end" : "before the start"),
            reach};
}

} // namespace

void arm_guards(const std::shared_ptr<Allocation>& allocation) {
    for (const bool back : {false, true}) {
        const Piece guard = guard_of(allocation, back);
        for (std::uint64_t done = 0; done < guard.bytes; done += staging_bytes) {
            std::vector<std::byte> block(std::min(guard.bytes - done, staging_bytes));
            for (std::uint64_t i = 0; i < block.size(); ++i) {
                block[i] = guard_byte(done + i);
            }
            store(guard.part(done, block.size()), block.data());
        }
    }
}

void check_guards(const std::shared_ptr<Allocation>& allocation, std::string_view culprit) {
    if (allocation->driver_maps != 0) {
        return; // No device access is allowed yet. The last unmap checks.
    }
    const auto [front, before_bytes] = inspect_guard(guard_of(allocation, false), false);
    const auto [back, after_bytes] = inspect_guard(guard_of(allocation, true), true);
    if (front.empty() && back.empty()) {
        return;
    }
    arm_guards(allocation);
    const std::uint64_t bytes =
        allocation->memory->bytes - allocation->front_guard_bytes - allocation->back_guard_bytes;
    throw Overrun(fmt::format("{} overran a buffer of {} B: it changed {}{}{}", culprit, bytes, front,
                              front.empty() || back.empty() ? "" : ", and ", back),
                  allocation->id, before_bytes, after_bytes);
}

} // namespace bufscope::detail
