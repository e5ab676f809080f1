#include "window/shell.hpp"

namespace bufscope::ui {

void plug_in_drivers(Shell& /*shell*/) {}

} // namespace bufscope::ui
