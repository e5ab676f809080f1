#include "window/shell.hpp"

namespace bufscope::ui {

void plug_in_lessons(Shell& /*shell*/) {}

} // namespace bufscope::ui
