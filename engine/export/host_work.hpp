// The work that every target does on the host, in code that is both C and C++. An array is the name of a pointer to
// lanes of their `c_type`.
#pragma once

#include "export/listing.hpp"
#include "model/outline.hpp"

namespace bufscope::code {

std::uint64_t lanes_in(const outline::Part& part);
/// The arguments after the first.
Lanes values_of(const Command& command, Type type);
/// Empty unless a kernel's argument is such as u32:7.
std::optional<std::pair<Type, Lanes>> typed_value(const std::string& text);
Grid grid_of(const Command& command);
std::uint64_t pause_of(const Command& command);
/// That of `seed=`. A script without one takes any.
std::uint64_t seed_of(const Command& command);
/// Defines the text of a `kernel` command, and gives its name.
std::string kernel_source(Listing& out, const Command& command);

/// An array that is freed at the paragraph's end.
std::string temporary_array(Listing& out, const std::string& name, Scalar scalar, const std::string& allocation);
/// An expression for the number that a lane stands for.
std::string lane_number(Scalar scalar, const std::string& lane);
bool needs_conversion(Type from, Type to);
/// `lanes` counts those of `array`.
std::string converted(Listing& out, const std::string& array, Type from, Type to, std::uint64_t lanes);
std::string random_values(Listing& out, Scalar scalar, std::uint64_t lanes, std::uint64_t seed);
std::string generated(Listing& out, const Command& command, const outline::Part& range);
void show_values(Listing& out, const std::string& range, const outline::Part& part, const std::string& array);

/// Whether an `expect` has literal values and nothing else. `analyse` writes any other.
bool is_exact_expectation(const Command& command);
/// The range of a command that looks at values, and its reference if it has one.
std::vector<outline::Part> analysed_parts(const outline::Outline& outline, const Command& command);
/// `fetch` gives the array of one of the parts.
void analyse(Listing& out, const Command& command, std::span<const outline::Part> parts,
             const std::function<std::string(std::size_t)>& fetch);

} // namespace bufscope::code
