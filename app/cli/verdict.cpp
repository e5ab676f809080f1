#include "verdict.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

namespace bufscope::cli {

void Verdict::fail(const Failure& failure, std::string_view where) {
    std::fflush(stdout);
    const std::string text =
        fmt::format("{}{} [{}]\n", where.empty() ? "bufscope-cli: " : where, failure.message, to_string(failure.code));
    std::fputs(printable(text).c_str(), stderr);
    if (failure.code == ErrorCode::crashed || failure.code == ErrorCode::timed_out) {
        crashed_ = true;
    } else if (failure.finding) {
        found_ = true;
    } else {
        unfinished_ = true;
    }
}

void Verdict::skipped(std::string reason) {
    if (!first_skip_) {
        first_skip_ = std::move(reason);
    }
}

int Verdict::conclude() {
    if (first_skip_ && !ran_ && !crashed_ && !found_ && !unfinished_) {
        fail({ErrorCode::unsupported, "everything was skipped: " + *first_skip_});
    }
    return program_status_ != 0 ? program_status_ : crashed_ ? 3 : found_ ? 1 : unfinished_ ? 2 : 0;
}

} // namespace bufscope::cli
