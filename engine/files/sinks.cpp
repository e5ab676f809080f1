// Saving, in every format.
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/values.hpp"
#include "files/atomic_file.hpp"
#include "files/formats.hpp"

#include <algorithm>

namespace bufscope::files {
namespace {

/// Takes exactly as many bytes as were announced, in whole items.
class FileSink : public ArraySink {
public:
    FileSink(const std::filesystem::path& path, bool overwrite, const ArrayInfo& info, std::string_view header)
        : file_(path, overwrite), missing_bytes_(StoredArray{Dtype::of(info.type), info.shape}.bytes()) {
        file_.write(header);
    }

    void write(std::span<const std::byte> bytes) final {
        if (bytes.size() > missing_bytes_) {
            refuse(ErrorCode::bad_file, "the worker sent more than the array that it announced");
        }
        missing_bytes_ -= bytes.size();
        encode(bytes);
    }

    void commit() final {
        if (missing_bytes_ != 0) {
            refuse(ErrorCode::bad_file, "the worker sent {} B less than the array that it announced", missing_bytes_);
        }
        file_.commit();
    }

protected:
    virtual void encode(std::span<const std::byte> bytes) { file_.write(bytes); }

    AtomicFile file_;

private:
    std::uint64_t missing_bytes_;
};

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

/// A row for each run of the last extent, or for each record.
class TextSink : public FileSink {
public:
    TextSink(const std::filesystem::path& path, bool overwrite, const ArrayInfo& info, char delimiter)
        : FileSink(path, overwrite, info, ""), delimiter_(delimiter) {
        if (info.record.empty()) {
            lanes_ = {{info.type.scalar, 0}};
            item_bytes_ = info.type.lane_bytes();
            columns_ = info.type.lanes * (info.shape.size() > 1 ? info.shape.back() : 1);
            return;
        }
        const Record record = Record::parse(info.record);
        for (const Record::Field& field : record.fields) {
            const std::uint64_t count = field.count * field.type.lanes;
            for (std::uint64_t i = 0; i < count; ++i) {
                text_ += lanes_.empty() ? "" : std::string{delimiter};
                text_ += csv_cell(count == 1 ? field.name : fmt::format("{}[{}]", field.name, i));
                lanes_.emplace_back(field.type.scalar, field.offset_bytes + i * field.type.lane_bytes());
            }
        }
        text_ += '\n';
        item_bytes_ = record.bytes;
        columns_ = lanes_.size();
    }

private:
    void encode(std::span<const std::byte> bytes) override {
        for (std::size_t at = 0; at + item_bytes_ <= bytes.size(); at += item_bytes_) {
            for (const auto& [scalar, offset] : lanes_) {
                const std::string cell = format_lane(scalar, &bytes[at + offset]);
                text_ += cell;
                // So that every reader takes the column for floats, and -0 keeps its sign.
                if (is_float(scalar) && cell.find_first_of(".en") == std::string::npos) {
                    text_ += ".0";
                }
                column_ = column_ + 1 == columns_ ? 0 : column_ + 1;
                text_ += column_ == 0 ? '\n' : delimiter_;
            }
        }
        file_.write(text_);
        text_.clear();
    }

    char delimiter_;
    std::vector<std::pair<Scalar, std::uint64_t>> lanes_;
    std::uint64_t item_bytes_ = 0, columns_ = 0, column_ = 0;
    std::string text_;
};

} // namespace

std::unique_ptr<ArraySink> create_array(const std::filesystem::path& path, const ArrayInfo& info,
                                        const OptionList& options) {
    const auto option = [&](std::string_view key) -> std::optional<std::string> {
        const auto found = std::ranges::find(options, key, &OptionList::value_type::first);
        return found != options.end() ? std::optional(found->second) : std::nullopt;
    };
    const Format format = format_of(path);
    const bool overwrite = option("overwrite") == "yes";
    const bool big_endian = option("endian") == "big";
    if (format == Format::npz) {
        refuse(ErrorCode::unsupported, "an .npz archive can be loaded but not saved: save as .npy or .safetensors");
    }
    if (option("array") && format != Format::safetensors) {
        refuse(ErrorCode::bad_value, "array= names a tensor in a .safetensors file: leave it out");
    }
    if (big_endian && (format == Format::text || format == Format::safetensors || !info.dtype.empty())) {
        refuse(ErrorCode::bad_value, "endian=big is for plain numbers in a raw or .npy file: leave it out");
    }
    if (format == Format::text) {
        const std::string extension = to_lower(path.extension().string());
        return std::make_unique<TextSink>(path, overwrite, info,
                                          extension == ".csv"   ? ','
                                          : extension == ".tsv" ? '\t'
                                                                : ' ');
    }
    const std::string header = format == Format::npy   ? npy_header(info, big_endian)
                               : format == Format::raw ? ""
                                                       : safetensors_header(info, option("array").value_or("data"));
    if (big_endian) {
        return std::make_unique<BigEndianSink>(path, overwrite, info, header);
    }
    return std::make_unique<FileSink>(path, overwrite, info, header);
}

} // namespace bufscope::files
