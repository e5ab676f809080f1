// Keeps the user's data, paths and machine out of what is meant for a public tracker.
#pragma once

#include "check/script_lines.hpp"
#include "check/shrink.hpp"

namespace bufscope::check {

/// The most of a file's data that a finding's script holds.
inline constexpr std::uint64_t max_included_bytes = 1 << 20;

/// The script without its files. Each `load`, whose step is in `loads` by its line, becomes commands that make the
/// same buffer with generated values or, if `real`, with the file's. The script's expectations go too.
std::vector<ScriptLine> without_files(std::span<const ScriptLine> lines, const std::map<std::size_t, Step>& loads,
                                      bool real);

/// Takes the files' names out of a failed case, and the driver's own words, which may quote their values.
void hide_files(FailedCase& failed);
/// Takes the wrong and the right bytes out of a finding.
void hide_values(Finding& finding);

/// A message with each absolute path cut to its last part, and without this machine's name.
std::string without_local_names(std::string text);

} // namespace bufscope::check
