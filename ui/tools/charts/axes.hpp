#pragma once

#include "tools/charts/chart.hpp"

class QCPAxis;

namespace bufscope::ui {

void set_up_axis(QCPAxis* target, const Chart::Axis& axis);
/// Adds a margin to the axis's range. `from_zero` applies to a linear axis.
void pad_axis(QCPAxis* axis, bool from_zero);

} // namespace bufscope::ui
