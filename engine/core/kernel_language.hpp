#pragma once

#include <bufscope/kernel_facts.hpp>

namespace bufscope {

/// The language that the options name, or else the one whose keyword for a kernel the source has outside its comments.
/// If it has both or neither, as a source for both languages may, that is `otherwise`.
Language language_of(std::string_view source, const BuildOptions& options, Language otherwise);

} // namespace bufscope
