#pragma once

namespace bufscope::ui {

class Shell;

/// What holds on every page: the focus can be seen, and Return presses the button that has it.
void add_keyboard_feature(Shell& shell);

} // namespace bufscope::ui
