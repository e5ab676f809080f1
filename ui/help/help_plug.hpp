#pragma once

namespace bufscope::ui {

class Shell;

void plug_in_help(Shell& shell);

} // namespace bufscope::ui
