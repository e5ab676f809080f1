#include "window/shell.hpp"

namespace bufscope::ui {

void plug_in_timeline(Shell& /*shell*/) {}

} // namespace bufscope::ui
