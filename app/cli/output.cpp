#include "cli.hpp"

#include <fmt/core.h>

namespace bufscope::cli {

int complain(const Failure& failure, std::string_view where) {
    std::fflush(stdout);
    fmt::print(stderr, "{}{} [{}]\n", where.empty() ? "bufscope-cli: " : where, failure.message,
               to_string(failure.code));
    return failure.code == ErrorCode::crashed || failure.code == ErrorCode::timed_out ? 3 : failure.finding ? 1 : 2;
}

} // namespace bufscope::cli
