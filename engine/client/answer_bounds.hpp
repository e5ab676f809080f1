#pragma once

#include "client/messages.hpp"
#include "language/op.hpp"

#include <memory>

namespace bufscope {

/// What a request allows its answers to be. Above all, the log repeats the command that a worker says it ran, so
/// that command may name no file but the one that the user did.
class AnswerBounds {
public:
    /// For replies that no open request has asked for.
    AnswerBounds() = default;
    explicit AnswerBounds(const decltype(wire::Request::body)& request);

    /// Throws `crashed`.
    void check(const wire::Reply& reply) const;
    /// Null unless the request is a command.
    const Op* op() const { return op_.get(); }

private:
    void check_replay(const Command& replay) const;

    std::shared_ptr<const Op> op_;
    std::uint64_t peek_bytes_ = 0;
    std::size_t question_ = std::variant_npos;
};

} // namespace bufscope
