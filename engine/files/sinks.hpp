#pragma once

#include "files/atomic_file.hpp"
#include "files/formats.hpp"

namespace bufscope::files {

/// Takes exactly as many bytes as were announced, in whole items.
class FileSink : public ArraySink {
public:
    FileSink(const std::filesystem::path& path, bool overwrite, const ArrayInfo& info, std::string_view header);

    void write(std::span<const std::byte> bytes) final;
    void commit() final;

protected:
    virtual void encode(std::span<const std::byte> bytes) { file_.write(bytes); }
    /// After the last bytes, and before the file takes its name.
    virtual void finish() {}
    bool has_all() const { return missing_bytes_ == 0; }

    AtomicFile file_;

private:
    std::uint64_t missing_bytes_;
};

/// Keeps the other tensors and the metadata of a file that is there.
std::unique_ptr<ArraySink> create_safetensors(const std::filesystem::path& path, bool overwrite, const ArrayInfo& info,
                                              const std::string& name);
/// Writes only what `open_text` reads back without options.
std::unique_ptr<ArraySink> create_text(const std::filesystem::path& path, bool overwrite, const ArrayInfo& info);

} // namespace bufscope::files
