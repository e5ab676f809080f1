// What a command's words mean where that needs no device, so that running, exporting and checking it agree.
#pragma once

#include "language/command.hpp"

#include <bufscope/options.hpp>
#include <bufscope/type.hpp>

namespace bufscope {

// Both take a word that `parse_command` has let through.
Access parse_access(std::string_view word);
MapMode parse_map_mode(std::string_view word);

/// Whole numbers separated by commas, with or without a unit of bytes, as in `global=`. None if the option is absent.
std::vector<std::uint64_t> option_numbers(const Command& command, std::string_view key);
/// Of `strides=`, in bytes.
std::vector<std::uint64_t> strides_of(const Command& command, Type type);
/// The block of a `copy-rect`, with its pitches as they were given.
Rect rect_of(const Command& command);

/// Throws `unsupported` for an option that no single driver call can heed.
void require_driver_options(const Command& command);

} // namespace bufscope
