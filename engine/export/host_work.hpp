// The work that every target does on the host, in code that is both C and C++. An array is the name of a pointer to
// lanes of their `c_type`.
#pragma once

#include "export/listing.hpp"
#include "model/resolve.hpp"

namespace bufscope::code {

std::uint64_t lanes_in(const outline::Part& part);
/// Defines the kernel's text, and gives its name.
std::string kernel_source(Listing& out, const op::Kernel& kernel);

/// An array that is freed at the paragraph's end.
std::string temporary_array(Listing& out, const std::string& name, Scalar scalar, const std::string& allocation);
std::string temporary_array(Listing& out, const std::string& name, Scalar scalar, std::uint64_t bytes);
/// An expression for the number that a lane stands for.
std::string lane_number(Scalar scalar, const std::string& lane);
/// `lanes` counts those of `array`.
std::string converted(Listing& out, const std::string& array, Type from, Type to, std::uint64_t lanes);
std::string random_values(Listing& out, Scalar scalar, std::uint64_t lanes, std::uint64_t seed);
std::string generated(Listing& out, const op::Generate& generate, const outline::Part& range);
void show_values(Listing& out, const std::string& range, const outline::Part& part, const std::string& array);

/// Whether `analyse` writes the command. That includes every `expect` but one of exact, literal values.
bool is_analysis(const Op& op);
/// `fetch` gives the array of one of the uses.
void analyse(Listing& out, const Op& op, std::span<const outline::RangeUse> uses,
             const std::function<std::string(std::size_t)>& fetch);

} // namespace bufscope::code
