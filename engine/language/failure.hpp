#pragma once

#include <bufscope/error.hpp>

#include <optional>

namespace bufscope {

struct Failure {
    ErrorCode code = ErrorCode::driver;
    std::string message;
    std::string native; ///< The driver's own status, if it gave one.
    /// A failed `expect` or `expect-error`, or overrun guard bytes: something learnt, rather than a refusal.
    bool finding = false;
};

} // namespace bufscope
