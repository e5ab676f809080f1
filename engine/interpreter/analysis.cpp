#include "interpreter/call.hpp"
#include "interpreter/interpreter.hpp"

namespace bufscope {

Handlers analysis_handlers() {
    return {};
}

Answer Interpreter::query(const Query& /*request*/) {
    return {.reason = "Analysis is not built in."};
}

} // namespace bufscope
