#include "window/shell.hpp"

namespace bufscope::ui {

void plug_in_export(Shell& /*shell*/) {}

} // namespace bufscope::ui
