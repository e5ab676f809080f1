// Loading a tensor from a .safetensors file, and saving one among those that the file has.
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/trace.hpp"
#include "files/sinks.hpp"
#include "files/tensor_header.hpp"

#include <algorithm>
#include <numeric>

namespace bufscope::files {
namespace {

/// In the order of `Scalar`.
constexpr std::array<std::string_view, 15> tensor_dtypes{
    "U8", "I8", "U16", "I16", "U32", "I32", "U64", "I64", "F16", "BF16", "F32", "F64", "BOOL", "F8_E4M3", "F8_E5M2"};
constexpr Type tensor_complex{Scalar::f32, 2, true};

std::optional<Type> tensor_type(const Tensor& tensor) {
    const auto* found = std::ranges::find(tensor_dtypes, tensor.dtype);
    if (found == tensor_dtypes.end()) {
        return tensor.dtype == "C64" ? std::optional(tensor_complex) : std::nullopt;
    }
    return Type{static_cast<Scalar>(found - tensor_dtypes.begin())};
}

std::uint64_t element_count(const Tensor& tensor) {
    return StoredArray{Dtype::of({}), tensor.shape}.bytes();
}

/// The shape of a tensor as bytes. Its rows stay rows if they are whole bytes, though its elements may not be.
std::vector<std::uint64_t> shape_in_bytes(const Tensor& tensor) {
    const std::uint64_t count = element_count(tensor);
    std::vector<std::uint64_t> shape = tensor.shape;
    if (count == 0 || count == tensor.bytes) {
        return shape;
    }
    if (tensor.bytes % count == 0) {
        shape.push_back(tensor.bytes / count);
    } else if (const std::uint64_t rows = count / shape.back(); tensor.bytes % rows == 0) {
        shape.back() = tensor.bytes / rows;
    } else {
        shape = {tensor.bytes};
    }
    return shape;
}

Tensor tensor_for(const ArrayInfo& info) {
    if (!info.record.empty() || (info.type.complex && info.type != tensor_complex)) {
        refuse(ErrorCode::unsupported, ".safetensors has no {}: save as .npy", info.type.complex ? "c128" : "records");
    }
    Tensor tensor{std::string(info.type.complex ? "C64" : tensor_dtypes.at(static_cast<std::size_t>(info.type.scalar))),
                  info.shape, 0, StoredArray{Dtype::of(info.type), info.shape}.bytes()};
    if (info.type.lanes > 1 && !info.type.complex) {
        tensor.shape.push_back(info.type.lanes);
    }
    return tensor;
}

/// Writes a new file from the old one's other tensors and the new tensor.
class TensorSink : public FileSink {
public:
    TensorSink(const std::filesystem::path& path, const ArrayInfo& info, const SaveOptions& options,
               const std::string& name)
        : FileSink(path, info, options), path_(path) {
        Tensor fresh = tensor_for(info);
        TensorHeader header = read_old_header(name);
        // A tensor that could only be loaded as bytes gets its dtype back.
        if (const std::optional<std::size_t> same = header.names.find(name)) {
            const Tensor& old = header.tensors[*same];
            if (!tensor_type(old) && fresh.dtype == "U8" && fresh.bytes == old.bytes &&
                fresh.shape == shape_in_bytes(old)) {
                fresh = old;
            }
        }
        lay_out(header, header.set(name, fresh));
        file_.write(header.text());
    }

private:
    struct Run {
        std::uint64_t offset_bytes, bytes;
    };

    /// Empty if there is no file, or one of another kind.
    TensorHeader read_old_header(const std::string& replaced) {
        if (std::error_code ignored; !exists(path_, ignored)) {
            return {};
        }
        if (!starts_like_safetensors(old_.emplace(path_).text(0, 64))) {
            return {};
        }
        try {
            TensorHeader header(*old_);
            std::uint64_t room = old_->size() - header.data_start;
            for (std::size_t i = 0; i < header.tensors.size(); ++i) {
                if (header.names.all()[i] == replaced) {
                    continue;
                }
                header.require_whole(i, old_->size());
                if (__builtin_sub_overflow(room, header.tensors[i].bytes, &room)) {
                    refuse(ErrorCode::bad_file, "its tensors overlap");
                }
            }
            return header;
        } catch (const Error& error) {
            refuse(error.code(), "cannot keep the other tensors of {}: {}", quote(path_.string()), error.what());
        }
    }

    /// The format allows no gaps, so the widest elements go first, which keeps every tensor aligned.
    void lay_out(TensorHeader& header, std::size_t fresh) {
        std::vector<std::size_t> order(header.tensors.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) {
            return tensor_type(header.tensors[i]).value_or(Type{}).bytes();
        });
        std::vector<Run>* side = &before_;
        std::uint64_t end = 0;
        for (const std::size_t i : order) {
            Tensor& tensor = header.tensors[i];
            if (i == fresh) {
                side = &after_;
            } else {
                side->push_back({header.data_start + tensor.offset_bytes, tensor.bytes});
            }
            tensor.offset_bytes = std::exchange(end, end + tensor.bytes);
        }
    }

    void copy_old(const std::vector<Run>& runs) {
        for (const Run& run : runs) {
            for (std::uint64_t done = 0; done < run.bytes; done += block_bytes) {
                checkpoint(run.offset_bytes + done, old_->size());
                file_.write(old_->text(run.offset_bytes + done, std::min(block_bytes, run.bytes - done)));
            }
        }
    }

    void encode(std::span<const std::byte> bytes) override {
        copy_old(std::exchange(before_, {}));
        file_.write(bytes);
    }

    void finish() override {
        copy_old(after_);
        std::error_code ignored;
        if (old_ ? InputFile(path_).version() != old_->version() : exists(path_, ignored)) {
            refuse(ErrorCode::bad_file, "another program wrote {} during the save: save again", quote(path_.string()));
        }
    }

    std::filesystem::path path_;
    std::optional<InputFile> old_;
    std::vector<Run> before_, after_; ///< In the old file.
};

} // namespace

bool starts_like_safetensors(std::string_view start) {
    if (start.size() < 9 || start.substr(4, 4) != std::string_view("\0\0\0\0", 4)) {
        return false;
    }
    const std::string_view json = trim(start.substr(8));
    return json.starts_with('{') && trim(json.substr(1)).find_first_of("\"}") == 0;
}

std::vector<std::string> list_safetensors(Input& input) {
    return read_directory<TensorHeader>(input)->names.all();
}

std::unique_ptr<ArraySource> open_safetensors(std::unique_ptr<Input> input, const ReadOptions& options) {
    const std::shared_ptr<const TensorHeader> header = read_directory<TensorHeader>(*input);
    const std::size_t index = header->names.choose(options.array);
    const std::string& name = header->names.all()[index];
    const Tensor& tensor = header->tensors[index];
    const std::optional<Type> type = tensor_type(tensor);
    StoredArray array{Dtype::of(type.value_or(Type{})), type ? tensor.shape : shape_in_bytes(tensor), false,
                      header->data_start + tensor.offset_bytes};
    if (!type) {
        if (options.type && options.type->scalar != Scalar::u8) {
            refuse(ErrorCode::bad_value,
                   "{} has the dtype {}, which Bufscope cannot convert: leave out type= to load its bytes", quote(name),
                   quote(tensor.dtype));
        }
        array.notes.push_back(fmt::format("the dtype {} is loaded as bytes", quote(tensor.dtype)));
    }
    if (tensor.bytes != array.bytes()) {
        refuse(ErrorCode::bad_file, "the shape and dtype of {} need {} B, but its data_offsets span {} B", quote(name),
               array.bytes(), tensor.bytes);
    }
    header->require_whole(index, input->size());
    return open_stored(std::move(input), std::move(array), options);
}

std::string safetensors_header(const ArrayInfo& info, const std::string& name) {
    TensorHeader header;
    header.set(name, tensor_for(info));
    return header.text();
}

std::unique_ptr<ArraySink> create_safetensors(const std::filesystem::path& path, const ArrayInfo& info,
                                              const SaveOptions& options, const std::string& name) {
    return std::make_unique<TensorSink>(path, info, options, name);
}

} // namespace bufscope::files
