#include "backends/builtin.hpp"

namespace bufscope::backend {

BuiltinLaunch launch_of(const ProbeTask& /*task*/) {
    return {.library = Library::probe};
}

} // namespace bufscope::backend
