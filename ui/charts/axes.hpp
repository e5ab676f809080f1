#pragma once

#include "charts/chart.hpp"

class QCPAxis;

namespace bufscope::ui {

void set_up_axis(QCPAxis* target, const Chart::Axis& axis);
/// Shows all the data, with a margin. `from_zero` applies to a linear axis.
void fit_axis(QCPAxis* axis, bool from_zero);

} // namespace bufscope::ui
