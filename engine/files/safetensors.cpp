// Eight bytes of length, a JSON header, and then the tensors, little-endian and in C order.
#include "core/errors.hpp"
#include "core/text.hpp"
#include "files/formats.hpp"
#include "files/json_depth.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>

namespace bufscope::files {
namespace {

constexpr std::uint64_t max_tensor_header_bytes = 16 << 20;
constexpr int max_tensor_header_depth = 8;
/// In the order of `Scalar`.
constexpr std::array<std::string_view, 15> tensor_dtypes{
    "U8", "I8", "U16", "I16", "U32", "I32", "U64", "I64", "F16", "BF16", "F32", "F64", "BOOL", "F8_E4M3", "F8_E5M2"};
constexpr Type tensor_complex{Scalar::f32, 2, true};

/// Each level costs the parser some fifty bytes for one of the file's.
void check_json_depth(std::string_view text) {
    if (const std::optional<std::size_t> at = nests_too_deep_at(text, max_tensor_header_depth)) {
        refuse(ErrorCode::too_large, "the header nests more than {} deep at byte {}", max_tensor_header_depth, *at + 8);
    }
}

struct TensorHeader {
    explicit TensorHeader(Input& input) {
        std::uint64_t length = 0;
        const std::string start = input.text(0, sizeof length);
        std::memcpy(&length, start.data(), start.size());
        if (start.size() < sizeof length || length > input.size() - sizeof length) {
            refuse(ErrorCode::bad_file,
                   "byte 0 announces a header of {} B, but the file has {} B: it is cut off or no .safetensors file",
                   length, input.size());
        }
        if (length > max_tensor_header_bytes) {
            refuse(ErrorCode::too_large, "its header has {}, and the limit is {}", format_bytes(length),
                   format_bytes(max_tensor_header_bytes));
        }
        data_start = sizeof length + length;
        const std::string text = input.text(sizeof length, length);
        check_json_depth(text);
        try {
            tensors = nlohmann::json::parse(text);
        } catch (const nlohmann::json::parse_error& error) {
            refuse(ErrorCode::bad_file, "the header is no valid JSON at byte {}", error.byte + sizeof length - 1);
        } catch (const nlohmann::json::out_of_range&) {
            refuse(ErrorCode::bad_file, "the header has a number that is out of range");
        }
        if (!tensors.is_object()) {
            refuse(ErrorCode::bad_file, "the header at byte 8 is no JSON object");
        }
        tensors.erase("__metadata__");
        for (const auto& entry : tensors.items()) {
            names.push_back(entry.key());
        }
    }

    nlohmann::json tensors;
    std::vector<std::string> names;
    std::uint64_t data_start = 0;
};

std::vector<std::uint64_t> tensor_counts(const nlohmann::json& tensor, const char* key, const std::string& name) {
    if (!tensor.contains(key) || !tensor[key].is_array() ||
        !std::ranges::all_of(tensor[key], [](const nlohmann::json& count) { return count.is_number_unsigned(); })) {
        refuse(ErrorCode::bad_file, "in the header, {} has no list of counts as its \"{}\"", quote(name), key);
    }
    return tensor[key].get<std::vector<std::uint64_t>>();
}

Type tensor_type(const nlohmann::json& tensor, const std::string& name) {
    const std::string dtype = tensor.contains("dtype") && tensor["dtype"].is_string() ? tensor.value("dtype", "") : "";
    const auto* found = std::ranges::find(tensor_dtypes, dtype);
    if (found == tensor_dtypes.end() && dtype != "C64") {
        refuse(ErrorCode::bad_file, "{} has the dtype {}, for which Bufscope has no type", quote(name), quote(dtype));
    }
    return dtype == "C64" ? tensor_complex : Type{static_cast<Scalar>(found - tensor_dtypes.begin())};
}

} // namespace

std::vector<std::string> list_safetensors(Input& input) {
    return TensorHeader(input).names;
}

std::unique_ptr<ArraySource> open_safetensors(std::unique_ptr<Input> input, const LoadOptions& options) {
    const TensorHeader header(*input);
    const std::string& name = header.names[choose_array(header.names, options.array)];
    const nlohmann::json& tensor = header.tensors[name];
    StoredArray array{Dtype::of(tensor_type(tensor, name)), tensor_counts(tensor, "shape", name)};
    const std::vector<std::uint64_t> offsets = tensor_counts(tensor, "data_offsets", name);
    if (offsets.size() != 2 || offsets[1] < offsets[0] || offsets[1] - offsets[0] != array.bytes()) {
        refuse(ErrorCode::bad_file, "the shape and dtype of {} need {} B, which its data_offsets {} do not span",
               quote(name), array.bytes(), quote(format_shape(offsets)));
    }
    if (offsets[1] > input->size() - header.data_start) {
        refuse(ErrorCode::bad_file, "it is cut off at byte {}: {} needs {} B after the header, which ends at byte {}",
               input->size(), quote(name), offsets[1], header.data_start);
    }
    array.offset_bytes = header.data_start + offsets[0];
    return open_stored(std::move(input), std::move(array), options);
}

std::string safetensors_header(const ArrayInfo& info, const std::string& name) {
    if (!info.record.empty() || (info.type.complex && info.type != tensor_complex)) {
        refuse(ErrorCode::unsupported, ".safetensors has no {}: save as .npy", info.type.complex ? "c128" : "records");
    }
    if (name == "__metadata__") {
        refuse(ErrorCode::bad_value, ".safetensors reserves the name __metadata__: give another with array=");
    }
    const std::uint64_t bytes = StoredArray{Dtype::of(info.type), info.shape}.bytes();
    std::vector<std::uint64_t> shape = info.shape;
    if (info.type.lanes > 1 && !info.type.complex) {
        shape.push_back(info.type.lanes);
    }
    nlohmann::json header;
    header[name] = {{"dtype", info.type.complex ? "C64" : tensor_dtypes.at(static_cast<std::size_t>(info.type.scalar))},
                    {"shape", shape},
                    {"data_offsets", {0, bytes}}};
    std::string text = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    const std::uint64_t length = round_up(text.size(), 8);
    text.resize(length, ' ');
    return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text;
}

} // namespace bufscope::files
