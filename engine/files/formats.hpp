// Each format's reader and header.
#pragma once

#include "files/dtype.hpp"
#include "files/format.hpp"
#include "files/input.hpp"

namespace bufscope::files {

/// Items that lie one after another in an input.
struct StoredArray {
    Dtype dtype;
    std::vector<std::uint64_t> shape;
    bool fortran_order = false;
    std::uint64_t offset_bytes = 0;
    std::vector<std::string> notes = {};

    /// Throws `bad-file` where 64 bits overflow.
    std::uint64_t bytes() const;
};

/// Refuses an array that is empty or runs past the input's end, and applies `type=`.
std::unique_ptr<ArraySource> open_stored(std::unique_ptr<Input> input, StoredArray array, const ReadOptions& options);

std::unique_ptr<ArraySource> open_raw(std::unique_ptr<Input> input, const ReadOptions& options,
                                      const std::string& note = {});
std::unique_ptr<ArraySource> open_npy(std::unique_ptr<Input> input, const ReadOptions& options);
std::unique_ptr<ArraySource> open_npz(const InputFile& file, const ReadOptions& options);
std::unique_ptr<ArraySource> open_safetensors(std::unique_ptr<Input> input, const ReadOptions& options);
std::unique_ptr<ArraySource> open_text(std::unique_ptr<Input> input, const ReadOptions& options);

std::vector<std::string> list_npz(const InputFile& file);
std::vector<std::string> list_safetensors(Input& input);

/// All that comes before the elements in a file of one array.
std::string npy_header(const ArrayInfo& info, bool big_endian);
std::string safetensors_header(const ArrayInfo& info, const std::string& name);

inline constexpr std::string_view npy_magic = "\x93NUMPY";
bool starts_like_safetensors(std::string_view start);

} // namespace bufscope::files
