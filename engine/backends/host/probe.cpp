#include "backends/host/loops.hpp"

namespace bufscope::backend::host {

void perform(const ProbeTask& /*task*/) {}

} // namespace bufscope::backend::host
