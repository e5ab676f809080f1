#include "window/shell.hpp"

namespace bufscope::ui {

void plug_in_memtest(Shell& /*shell*/) {}

} // namespace bufscope::ui
