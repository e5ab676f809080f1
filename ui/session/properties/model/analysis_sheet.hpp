#pragma once

#include "session/properties/model/sheet.hpp"

namespace bufscope::ui {

std::vector<Sheet::Row> stats_rows(const Stats& stats);
/// Adds what `stats`, `histogram`, `find` or `compare` found. Each position is a link.
void add_analysis(Sheet& sheet, const Analysis& analysis, const Result::Subject& subject);

} // namespace bufscope::ui
