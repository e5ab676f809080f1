// What `replay` and `diff` share.
#pragma once

#include "cli.hpp"
#include "replay/replay.hpp"
#include "report/json_values.hpp"

namespace bufscope::cli {

/// Adds --atol and --rtol.
void add_tolerance(CLI::App& command, replay::Tolerance& tolerance);
/// Throws `bad-value`.
void require_valid(const replay::Tolerance& tolerance);

report::Json text_or_null(const std::string& text);
report::Json difference_json(const std::optional<replay::Difference>& found);

} // namespace bufscope::cli
