// Commands that go straight to the driver, and how they live beside the ordinary ones. See docs/unchecked.md.
#pragma once

#include "interpreter/call.hpp"

namespace bufscope {

/// Runs the command if it is unchecked, or is about something that an unchecked one made. Otherwise it waits for the
/// unchecked work that the command depends on, and returns false: the ordinary handler is to run.
bool run_unchecked(Call& call);

} // namespace bufscope
