#include "cli.hpp"

namespace bufscope::cli {

Action memtest_command(CLI::App& /*command*/) {
    return [](const Options&) { return complain({ErrorCode::unsupported, "this build lacks it"}); };
}

} // namespace bufscope::cli
