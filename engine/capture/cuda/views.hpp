// The types and the layouts of a program's arrays.
#pragma once

#include "capture/cuda/scan_batch.hpp"
#include "capture/torch/hook/hook.hpp"

#include <optional>
#include <string_view>
#include <vector>

namespace bufscope::capture::cuda {

struct ElementType {
    /// `unknown` may hold floats, but cannot be scanned.
    enum class Sort { integer, real, unknown };

    const char* name; ///< As `--type` spells it, if Bufscope has it.
    std::uint64_t bytes = 1;
    Sort sort = Sort::integer;
    std::uint64_t exponent_mask = 0; ///< As in `ScanTarget`.
    std::uint64_t numbers = 1;       ///< 2 if it is complex.
    bool has_infinity = true;
};

extern const ElementType unknown_bytes;

const ElementType* torch_type(const char* name, std::uint64_t bytes);
/// These two give null for a name that they do not know. A vector type gives its lanes' type.
const ElementType* cpp_type(std::string_view name);
const ElementType* numpy_type(std::string_view name);

View flat_view(std::uint64_t address, std::uint64_t bytes, const ElementType& type);
/// From its address to the end of the element that lies last.
std::uint64_t extent_bytes(const View& view);
/// Whether it has every byte of its extent.
bool is_dense(const View& view);
bool same_elements(const View& a, const View& b);
/// Of the element that lies so many elements from its start.
std::vector<std::uint64_t> coordinates_of(const View& view, std::uint64_t offset);
/// Empty if its gaps need more axes than the kernel has.
std::optional<ScanTarget> scan_target(const View& view);

} // namespace bufscope::capture::cuda
