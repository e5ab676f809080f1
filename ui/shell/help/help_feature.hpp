#pragma once

namespace bufscope::ui {

class Shell;

void add_help_feature(Shell& shell);

} // namespace bufscope::ui
