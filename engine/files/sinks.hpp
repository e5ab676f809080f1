#pragma once

#include "files/atomic_file.hpp"
#include "files/formats.hpp"

namespace bufscope::files {

/// Takes exactly as many bytes as were announced, in whole items.
class FileSink : public ArraySink {
public:
    FileSink(const std::filesystem::path& path, const ArrayInfo& info, const SaveOptions& options,
             std::string_view header = {});

    void write(std::span<const std::byte> bytes) final;
    void commit() final;

protected:
    virtual void encode(std::span<const std::byte> bytes);
    /// After the last bytes, and before the file takes its name.
    virtual void finish() {}
    bool has_all() const { return missing_bytes_ == 0; }

    AtomicFile file_;

private:
    std::uint64_t missing_bytes_;
    std::uint64_t swapped_lane_bytes_; ///< 0 unless the file is big-endian.
    std::vector<std::byte> swapped_;
};

/// Keeps the other tensors and the metadata of a file that is there.
std::unique_ptr<ArraySink> create_safetensors(const std::filesystem::path& path, const ArrayInfo& info,
                                              const SaveOptions& options, const std::string& name);
/// Writes only what `open_text` reads back without options.
std::unique_ptr<ArraySink> create_text(const std::filesystem::path& path, const ArrayInfo& info,
                                       const SaveOptions& options);

} // namespace bufscope::files
