#include "window/shell.hpp"

namespace bufscope::ui {

void plug_in_check(Shell& /*shell*/) {}

} // namespace bufscope::ui
