#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace bufscope::files {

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

    std::uint64_t size() const override { return size_; }
    void read(std::uint64_t offset_bytes, std::span<std::byte> target) override;
    void verify() override;
    int descriptor() const { return descriptor_; }

private:
    int descriptor_ = -1;
    std::uint64_t size_ = 0;
    std::pair<std::int64_t, std::int64_t> modified_;
};

} // namespace bufscope::files
