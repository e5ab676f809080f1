#pragma once

#include "worker/messages.hpp"

namespace bufscope {

/// What a request allows its answers to be. Above all, the log repeats the line that a worker gives for a command, so
/// that line may name no file but the one that the user did.
class AnswerBounds {
public:
    /// For replies that no open request has asked for.
    AnswerBounds() = default;
    explicit AnswerBounds(const decltype(wire::Request::body)& request);

    /// Throws `crashed`.
    void check(const wire::Reply& reply) const;

private:
    void check_replay(const std::string& line) const;

    std::optional<Command> file_command_;
    std::uint64_t peek_bytes_ = 0;
    std::size_t question_ = std::variant_npos;
};

} // namespace bufscope
