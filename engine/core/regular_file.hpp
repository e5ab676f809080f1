#pragma once

#include <filesystem>

namespace bufscope {

/// Throws `bad-file` for a folder, and for a device or a pipe, which may never end. Call it before opening the file,
/// since opening a pipe waits and opening a device may act on it. A missing file is left for the opening to report.
void require_regular_file(const std::filesystem::path& path);

} // namespace bufscope
