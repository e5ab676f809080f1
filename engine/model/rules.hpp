// The rules that a command must keep by itself, whatever came before it.
#pragma once

#include "model/resolve.hpp"

namespace bufscope::outline {

/// Throws what `run` would. `host_by_default` says whether the default device may turn out to be the host.
void check_rules(const Outline& outline, const Op& op, const Resolved& resolved, bool host_by_default);

/// What `find bytes=` looks for. The mask has no bits where the pattern has `?`.
struct BytePattern {
    static BytePattern parse(std::string digits);

    std::vector<std::byte> wanted, mask;
};

/// The type that a bound of `find` or `histogram` is read as: the buffer's, or f64 if that cannot hold it.
Scalar bound_type(Scalar scalar, const std::string& bound);

} // namespace bufscope::outline
