// What a step runs: its commands and its experiment.
#pragma once

#include "lessons/lesson.hpp"

#include <set>

namespace bufscope::lessons {

/// Calls `visit` for each name in the command, which may change it. `made` says that the command makes the name.
void visit_names(Command& command, const std::function<void(std::string& name, bool made)>& visit);

/// CUDA has `__constant__` variables where OpenCL C has `constant` parameters, and one command serves both.
void pass_constants_as_arguments(Command& command);

/// Throws `no-such-name` unless the name is among those that the lesson has made.
void require_made(const std::string& name, const std::set<std::string>& names);

bool is_timed_launch(const Op& op);

/// One line of a `bufscope` block; empty if it has no command. `names` are those that the lesson has made so far.
/// Refuses what could reach beyond the lesson's own names, device and folder.
std::optional<Action> parse_action(std::string_view line, std::set<std::string>& names, int version);

/// The text of a `bench` block.
BenchBlock parse_bench(std::string_view text);

/// The same for steps that run the same work, and different for others.
std::string fingerprint_of(const Step& step);

} // namespace bufscope::lessons
