// What saving has in common in every format.
#include "files/sinks.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "files/files.hpp"
#include "files/signatures.hpp"

#include <unistd.h>

namespace bufscope::files {
namespace {

class BigEndianSink : public FileSink {
public:
    BigEndianSink(const std::filesystem::path& path, bool overwrite, const ArrayInfo& info, std::string_view header)
        : FileSink(path, overwrite, info, header), lane_bytes_(info.type.lane_bytes()) {}

private:
    void encode(std::span<const std::byte> bytes) override {
        swapped_.assign(bytes.begin(), bytes.end());
        swap_lanes(swapped_, lane_bytes_);
        file_.write(swapped_);
    }

    std::uint64_t lane_bytes_;
    std::vector<std::byte> swapped_;
};

/// Whoever saves one array into a model or an archive does not mean to lose the others.
void require_no_archive(const std::filesystem::path& path) {
    if (std::error_code ignored; !is_regular_file(path, ignored) || ::access(path.c_str(), R_OK) != 0) {
        return;
    }
    InputFile old(path);
    if (const std::optional<FileKind> kind = recognise(old); kind && kind->archive && !is_raw_by_name(path, *kind)) {
        refuse(ErrorCode::bad_file, "{} is {}, and saving would replace all that it holds: choose another name",
               quote(path.string()), kind->name);
    }
}

} // namespace

FileSink::FileSink(const std::filesystem::path& path, bool overwrite, const ArrayInfo& info, std::string_view header)
    : file_(path, overwrite), missing_bytes_(StoredArray{Dtype::of(info.type), info.shape}.bytes()) {
    file_.write(header);
}

void FileSink::write(std::span<const std::byte> bytes) {
    if (bytes.size() > missing_bytes_) {
        refuse(ErrorCode::bad_file, "the worker sent more than the array that it announced");
    }
    missing_bytes_ -= bytes.size();
    encode(bytes);
}

void FileSink::commit() {
    if (!has_all()) {
        refuse(ErrorCode::bad_file, "the worker sent {} B less than the array that it announced", missing_bytes_);
    }
    finish();
    file_.commit();
}

std::unique_ptr<ArraySink> create_array(const std::filesystem::path& path, const ArrayInfo& info,
                                        const SaveOptions& options, const std::string& name) {
    const Format format = format_of(path);
    const bool overwrite = options.overwrite;
    const bool big_endian = options.endian == std::endian::big;
    if (format == Format::npz) {
        refuse(ErrorCode::unsupported, "an .npz archive can be loaded but not saved: save as .npy or .safetensors");
    }
    if (options.array && format != Format::safetensors) {
        refuse(ErrorCode::bad_value, "array= names a tensor in a .safetensors file: leave it out");
    }
    if (big_endian && (format == Format::text || format == Format::safetensors || !info.dtype.empty())) {
        refuse(ErrorCode::bad_value, "endian=big is for plain numbers in a raw or .npy file: leave it out");
    }
    if (format == Format::text) {
        return create_text(path, overwrite, info);
    }
    if (format == Format::safetensors) {
        return create_safetensors(path, overwrite, info, options.array.value_or(name));
    }
    if (format == Format::raw && overwrite) {
        require_no_archive(path);
    }
    const std::string header = format == Format::npy ? npy_header(info, big_endian) : "";
    if (big_endian) {
        return std::make_unique<BigEndianSink>(path, overwrite, info, header);
    }
    return std::make_unique<FileSink>(path, overwrite, info, header);
}

} // namespace bufscope::files
