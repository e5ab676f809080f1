#include "backends/host/room.hpp"

#include "core/amount.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <fstream>

namespace bufscope::backend::host {
namespace {

/// The number after the word `key`, or without one the file's first.
std::optional<std::uint64_t> number_in(const std::filesystem::path& path, std::string_view key = "") {
    std::ifstream file(path);
    for (std::string word; word != key && file >> word;) {
    }
    std::uint64_t number = 0;
    return file >> number ? std::optional(number) : std::nullopt;
}

} // namespace

std::uint64_t available_bytes(const std::filesystem::path& root) {
    std::uint64_t room = 1024 * number_in(root / "proc/meminfo", "MemAvailable:").value_or(0);
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const std::vector<std::string> fields = split(line, ':');
        if (fields.size() < 3 || (!fields[1].empty() && std::ranges::count(split(fields[1], ','), "memory") == 0)) {
            continue;
        }
        const bool v2 = fields[1].empty();
        const std::filesystem::path path = join(std::span(fields).subspan(2), ":"); // It may have colons of its own.
        // A container may see its own group at the top, whatever its path is.
        for (auto group = path.relative_path();; group = group.parent_path()) {
            const std::filesystem::path folder = root / "sys/fs/cgroup" / fields[1] / group;
            if (const auto limit = number_in(folder / (v2 ? "memory.max" : "memory.limit_in_bytes"))) {
                const auto used = number_in(folder / (v2 ? "memory.current" : "memory.usage_in_bytes"));
                std::uint64_t cached = 0;
                for (const std::string list : {"inactive_file", "active_file"}) {
                    cached += number_in(folder / "memory.stat", v2 ? list : "total_" + list).value_or(0);
                }
                room = std::min(room, less_by(*limit, less_by(used.value_or(0), cached)));
            }
            if (group.empty()) {
                break;
            }
        }
    }
    return room;
}

} // namespace bufscope::backend::host
