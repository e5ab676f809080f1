#include "core/errors.hpp"

#include <algorithm>
#include <array>

namespace bufscope {
namespace {

constexpr std::array<std::string_view, 20> error_names{
    "syntax",    "no-such-name", "no-such-device", "bad-value",     "bad-pattern", "out-of-range", "misaligned",
    "overlap",   "mapped",       "access-denied",  "out-of-memory", "unsupported", "deadlock",     "bad-file",
    "too-large", "mismatch",     "driver",         "crashed",       "timed-out",   "cancelled"};

} // namespace

std::string_view to_string(ErrorCode code) {
    return error_names.at(static_cast<std::size_t>(code));
}

std::optional<ErrorCode> parse_error_code(std::string_view text) {
    const auto* found = std::find(error_names.begin(), error_names.end(), text);
    if (found == error_names.end()) {
        return std::nullopt;
    }
    return static_cast<ErrorCode>(found - error_names.begin());
}

} // namespace bufscope
