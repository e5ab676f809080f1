#pragma once

namespace bufscope::ui {

class Shell;

/// Adds the switch that enlarges all type and charts, for a projector.
void add_presentation_mode(Shell& shell);

} // namespace bufscope::ui
