#include "files/input.hpp"

#include "core/errors.hpp"
#include "core/regular_file.hpp"
#include "core/text.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace bufscope::files {

std::string Input::text(std::uint64_t offset_bytes, std::uint64_t bytes) {
    std::string found(std::min(bytes, size() - std::min(size(), offset_bytes)), '\0');
    read(offset_bytes, std::as_writable_bytes(std::span(found)));
    return found;
}

InputFile::InputFile(const std::filesystem::path& path) {
    require_regular_file(path);
    descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor_ < 0) {
        const std::string cause = std::generic_category().message(errno);
        refuse(ErrorCode::bad_file, "cannot read {}: {}", quote(path.string()), cause);
    }
    struct stat facts{};
    ::fstat(descriptor_, &facts);
    size_ = static_cast<std::uint64_t>(facts.st_size);
    modified_ = {facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
}

InputFile::~InputFile() {
    ::close(descriptor_);
}

void InputFile::read(std::uint64_t offset_bytes, std::span<std::byte> target) {
    while (!target.empty()) {
        const ssize_t count = ::pread(descriptor_, target.data(), target.size(), static_cast<off_t>(offset_bytes));
        if (count > 0) {
            offset_bytes += static_cast<std::uint64_t>(count);
            target = target.subspan(static_cast<std::size_t>(count));
        } else if (count == 0) {
            refuse(ErrorCode::bad_file, "it ends at byte {}, though it had {} B when it was opened", offset_bytes,
                   size_);
        } else if (errno != EINTR) {
            refuse(ErrorCode::bad_file, "cannot read byte {}: {}", offset_bytes,
                   std::generic_category().message(errno));
        }
    }
}

void InputFile::verify() {
    struct stat facts{};
    if (::fstat(descriptor_, &facts) != 0 || static_cast<std::uint64_t>(facts.st_size) != size_ ||
        facts.st_mtim.tv_sec != modified_.first || facts.st_mtim.tv_nsec != modified_.second) {
        refuse(ErrorCode::bad_file, "it changed while it was being read: load it again when it is complete");
    }
}

} // namespace bufscope::files
