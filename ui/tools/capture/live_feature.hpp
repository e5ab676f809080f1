#pragma once

#include "live/messages.hpp"

namespace bufscope::ui {

class Shell;

/// Starts or joins a capture on the session's machine, or fetches a `remote:` file from there, and shows it as it
/// grows. A failure goes to the window's problems.
void follow_live(Shell& shell, live::Start start);

} // namespace bufscope::ui
