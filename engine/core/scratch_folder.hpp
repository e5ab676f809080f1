#pragma once

#include "core/environment.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace bufscope {

/// A temporary folder that only the user can open. It goes with all that is in it.
class ScratchFolder {
public:
    explicit ScratchFolder(const std::filesystem::path& parent = variable_or("TMPDIR", "/tmp")) {
        std::string name = std::filesystem::absolute(parent / "bufscope-XXXXXX");
        if (mkdtemp(name.data()) == nullptr) {
            refuse(ErrorCode::unsupported, "cannot make the temporary folder {}: {}", quote(name),
                   std::strerror(errno));
        }
        path_ = name;
    }
    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

} // namespace bufscope
