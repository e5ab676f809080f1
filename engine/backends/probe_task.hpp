// The kernels that exist only to be measured: see kernels/probe.h.
#pragma once

#include "backends/place.hpp"

namespace bufscope::backend {

struct ProbeTask {};

} // namespace bufscope::backend
