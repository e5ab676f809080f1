#pragma once

#include "core/simulation.hpp"
#include "report/json_values.hpp"

namespace bufscope::cli {

/// The members that `simulate` adds to its line.
report::Json simulation_json(const Simulation& simulation);
/// A line for each access, and then one for each error.
void print_simulation(const Simulation& simulation);

} // namespace bufscope::cli
