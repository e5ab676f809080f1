// The functions that take figures from a simulation, such as `transactions(NAME, "a", "load")`.
#pragma once

#include "core/simulation.hpp"
#include "lessons/expression.hpp"

#include <vector>

namespace bufscope::lessons {

const std::vector<std::string>& simulation_functions();

/// Each filter is a line's number, or the text of a name, a space or a kind. Without a simulation the value is missing,
/// but the filters are still checked. Throws `syntax`.
Value simulation_figure(const std::string& function, const Simulation* simulation, std::span<const Value> filters);

} // namespace bufscope::lessons
