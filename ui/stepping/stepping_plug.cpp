#include "window/shell.hpp"

namespace bufscope::ui {

void plug_in_stepping(Shell& /*shell*/) {}

} // namespace bufscope::ui
