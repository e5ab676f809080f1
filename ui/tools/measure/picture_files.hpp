// A drawing as the bytes of a file. All come from its SVG, so they look alike, and on white in any theme.
#pragma once

#include "report/svg.hpp"

namespace bufscope::ui {

/// These throw `too-large` for a drawing that is too tall.
std::string to_png(const report::Drawing& drawing);
std::string to_pdf(const report::Drawing& drawing);

} // namespace bufscope::ui
