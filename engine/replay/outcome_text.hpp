#pragma once

#include "replay/replay.hpp"

namespace bufscope::replay {

/// Lines with the difference, the notes and the totals. The program's names are in it as they are.
std::string outcome_text(const Outcome& outcome);
/// Without its place.
std::string omission_text(const Omission& omission);

} // namespace bufscope::replay
