// Every kernel that backends/probe_launch.cpp can name.
#include "numeric.h"

#include "dialect.h"

#include "probe.h"

// clang-format off
BS_probe_stream(0) BS_probe_stream(1) BS_probe_stream(2) BS_probe_stream(3)
BS_probe_dot() BS_probe_sum() BS_probe_stride() BS_probe_chase() BS_probe_churn()
    // clang-format on
