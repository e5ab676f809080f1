#pragma once

#include "language/result.hpp"
#include "session/properties/model/sheet.hpp"

namespace bufscope::ui {

/// The calls that do the work, each with its arguments by name, and then the rest as they were traced.
void add_calls(Sheet& sheet, const Result& result);

} // namespace bufscope::ui
