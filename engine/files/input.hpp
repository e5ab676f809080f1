#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace bufscope::files {

/// Tells one state of one file from all others, as far as the file system's clock can.
struct FileVersion {
    std::uint64_t device = 0, inode = 0, bytes = 0;
    std::chrono::nanoseconds modified{}, changed{};

    friend bool operator==(const FileVersion&, const FileVersion&) = default;
};

/// Bytes of a known length: a file, or a member of an archive. All of it throws `bad-file`.
class Input {
public:
    virtual ~Input() = default;
    virtual std::uint64_t size() const = 0;
    /// Otherwise each read must start where the last one ended.
    virtual bool seeks() const { return true; }
    /// Fills all of `target`.
    virtual void read(std::uint64_t offset_bytes, std::span<std::byte> target) = 0;
    /// After the last read: throws if what was read cannot be trusted.
    virtual void verify() = 0;
    /// Given only if any later change is sure to give another version.
    virtual std::optional<FileVersion> settled_version() const { return std::nullopt; }

    /// Cut at the end of the input.
    std::string text(std::uint64_t offset_bytes, std::uint64_t bytes);
};

/// Only a regular file, since a device or a pipe has no length and may never end.
class InputFile : public Input {
public:
    explicit InputFile(const std::filesystem::path& path);
    ~InputFile() override;
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;

    std::uint64_t size() const override { return version_.bytes; }
    void read(std::uint64_t offset_bytes, std::span<std::byte> target) override;
    void verify() override;
    std::optional<FileVersion> settled_version() const override;
    const FileVersion& version() const { return version_; }
    int descriptor() const { return descriptor_; }

private:
    int descriptor_ = -1;
    FileVersion version_;
    std::chrono::nanoseconds opened_ = std::chrono::system_clock::now().time_since_epoch();
};

/// Bytes in memory, which must outlive it.
class InputBytes : public Input {
public:
    explicit InputBytes(std::string_view bytes) : bytes_(bytes) {}

    std::uint64_t size() const override { return bytes_.size(); }
    void read(std::uint64_t offset_bytes, std::span<std::byte> target) override;
    void verify() override {}

private:
    std::string_view bytes_;
};

} // namespace bufscope::files
