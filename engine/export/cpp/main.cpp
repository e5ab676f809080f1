#include "core/errors.hpp"
#include "export/targets.hpp"

namespace bufscope::code {

std::string cpp_main(const Script& /*script*/) {
    refuse(ErrorCode::unsupported, "this build cannot export to cpp");
}

} // namespace bufscope::code
