#pragma once

namespace bufscope::ui {

class Shell;

/// What holds on every page: the focus can be seen, and Return presses the button that has it.
void plug_in_keyboard(Shell& shell);

} // namespace bufscope::ui
