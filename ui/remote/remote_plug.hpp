#pragma once

namespace bufscope::ui {

class Shell;

void plug_in_remote(Shell& shell);

} // namespace bufscope::ui
