#include "memtest/room.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <fstream>

namespace bufscope::memtest {
namespace {

/// For the driver's compiler, the staging memory and the client.
constexpr std::uint64_t host_margin_bytes = 256 << 20;

std::uint64_t less_by(std::uint64_t bytes, std::uint64_t taken) {
    return bytes - std::min(bytes, taken);
}

/// The number after the word `key`, or without one the file's first.
std::optional<std::uint64_t> number_in(const std::filesystem::path& path, std::string_view key = "") {
    std::ifstream file(path);
    for (std::string word; word != key && file >> word;) {
    }
    std::uint64_t number = 0;
    return file >> number ? std::optional(number) : std::nullopt;
}

} // namespace

std::uint64_t host_room(const std::filesystem::path& root) {
    std::uint64_t room = 1024 * number_in(root / "proc/meminfo", "MemAvailable:").value_or(0);
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const std::vector<std::string> fields = split(line, ':');
        if (fields.size() != 3 || (!fields[1].empty() && fields[1] != "memory")) {
            continue;
        }
        const bool v2 = fields[1].empty();
        // A container may see its own group at the top, whatever its path is.
        for (auto group = std::filesystem::path(fields[2]).relative_path();; group = group.parent_path()) {
            const std::filesystem::path folder = root / "sys/fs/cgroup" / fields[1] / group;
            if (const auto limit = number_in(folder / (v2 ? "memory.max" : "memory.limit_in_bytes"))) {
                const auto used = number_in(folder / (v2 ? "memory.current" : "memory.usage_in_bytes"));
                const auto cached = number_in(folder / "memory.stat", v2 ? "inactive_file" : "total_inactive_file");
                room = std::min(room, less_by(*limit, less_by(used.value_or(0), cached.value_or(0))));
            }
            if (group.empty()) {
                break;
            }
        }
    }
    return room;
}

bool uses_host_memory(const DeviceInfo& info) {
    return !info.gpu || info.unified_memory;
}

Room room_on(const Device& device, const measure::Card& card, std::uint64_t overhead_bytes) {
    const std::optional<std::uint64_t> told = device.free_bytes() ? device.free_bytes() : card.free_bytes();
    const std::uint64_t free =
        less_by(told.value_or(less_by(device.info().memory_bytes, device.allocated_bytes())), overhead_bytes);
    if (uses_host_memory(device.info())) {
        const std::uint64_t host = less_by(host_room(), 2 * host_margin_bytes + overhead_bytes);
        return {std::min(free, host), std::min(free / 8 * 7, host / 4 * 3)};
    }
    return {free, told ? less_by(free, std::max<std::uint64_t>(free / 64, 256 << 20)) : free / 4 * 3};
}

void require_host_margin() {
    if (const std::uint64_t room = host_room(); room < host_margin_bytes) {
        refuse(ErrorCode::out_of_memory,
               "the host has only {} left, so the test stopped taking more: give a smaller size", format_bytes(room));
    }
}

} // namespace bufscope::memtest
