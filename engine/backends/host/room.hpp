#pragma once

#include <cstdint>
#include <filesystem>

namespace bufscope::backend::host {

/// What this process can still take of the host's memory without being killed for it: the least of what the system has
/// available and what each of its control groups has left. `root` stands for "/".
std::uint64_t available_bytes(const std::filesystem::path& root = "/");

} // namespace bufscope::backend::host
