#pragma once

namespace bufscope::ui {

class Shell;

void add_remote_feature(Shell& shell);

} // namespace bufscope::ui
