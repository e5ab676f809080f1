#pragma once

#include <filesystem>

namespace bufscope {

/// Enough to tell that a file is no longer the same.
struct FileStamp {
    bool exists = false;
    std::uintmax_t bytes = 0;
    std::filesystem::file_time_type modified = {};

    static FileStamp of(const std::filesystem::path& path) {
        std::error_code ignored;
        return {std::filesystem::exists(path, ignored), std::filesystem::file_size(path, ignored),
                std::filesystem::last_write_time(path, ignored)};
    }
    friend bool operator==(const FileStamp&, const FileStamp&) = default;
};

} // namespace bufscope
