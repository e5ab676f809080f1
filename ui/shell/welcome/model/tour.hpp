#pragma once

#include "language/command.hpp"
#include "language/result.hpp"

namespace bufscope::ui {

/// Write, fill, copy, map and read on one small buffer, under names that are still free.
std::vector<Command> five_operations(const Inventory& inventory);

} // namespace bufscope::ui
