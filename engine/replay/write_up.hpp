// From a deviation to its words, its script and its C file.
#pragma once

#include "replay/pass.hpp"

namespace bufscope::replay {

Difference describe(const Setting& setting, const Deviation& deviation);

/// Finds the shortest run of steps up to the deviation that still shows it in a fresh worker, and writes its files.
void write_up(const Setting& setting, const Deviation& deviation, const std::set<std::size_t>& omitted,
              Difference& difference, Outcome& outcome);

/// Makes the folder for files of these names. Nothing is replaced: if a name is taken, it is a new one within `wanted`.
std::filesystem::path free_folder(const std::filesystem::path& wanted, const std::vector<std::string>& names);
/// For the top of a file that holds parts of a capture.
std::string privacy_warning(const Recording& recording);
/// Puts the step's call and its place in the program above its commands.
void introduce(ScriptSink& script, const Process& process, std::size_t step);

} // namespace bufscope::replay
