#include "window/shell.hpp"

namespace bufscope::ui {

void plug_in_memory_map(Shell& /*shell*/) {}

} // namespace bufscope::ui
