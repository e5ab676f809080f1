#include "worker/answer_bounds.hpp"

#include "commands/script.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace bufscope {
namespace {

bool names_a_file(const Command& command) {
    return streams_file(command) || command.op == "kernel";
}

} // namespace

AnswerBounds::AnswerBounds(const decltype(wire::Request::body)& request) {
    if (const auto* run = std::get_if<wire::Run>(&request); run != nullptr && names_a_file(run->command)) {
        file_command_ = run->command;
    } else if (const auto* peek = std::get_if<PeekRequest>(&request)) {
        peek_bytes_ = std::min(peek->bytes, PeekRequest::max_bytes) * std::min(peek->rows, PeekRequest::max_bytes);
    } else if (const auto* query = std::get_if<Query>(&request)) {
        question_ = query->question.index();
    }
}

void AnswerBounds::check_replay(const std::string& line) const {
    std::optional<Command> command;
    try {
        command = line.find_first_of("\r\n") == std::string::npos ? parse_command(line) : std::nullopt;
    } catch (const Error&) {
        command.reset();
    }
    const auto is_the_users = [&](const Command& asked) {
        // Under expect-error, a command may lack it.
        const auto file = [](const Command& some) { return some.arguments.size() > 1 ? some.arguments[1] : ""; };
        const auto overwrites = [](const Command& some) { return to_lower(some.option("overwrite").value_or("")); };
        return command->op == asked.op && file(*command) == file(asked) && overwrites(*command) == overwrites(asked) &&
               command->option("source") == asked.option("source");
    };
    if (!command || (names_a_file(*command) && !(file_command_ && is_the_users(*file_command_)))) {
        refuse(ErrorCode::crashed, "the worker claims to have run {}, which it was not asked to", quote(line));
    }
}

void AnswerBounds::check(const wire::Reply& reply) const {
    const auto* completed = std::get_if<wire::Completed>(&reply.body);
    const Result* result = completed != nullptr ? &completed->result : std::get_if<Result>(&reply.body);
    if (result != nullptr && !result->replay.empty()) {
        check_replay(result->replay);
    }
    const auto* peek = std::get_if<Peek>(&reply.body);
    const auto* answer = std::get_if<Answer>(&reply.body);
    if ((peek != nullptr && peek->bytes.size() > peek_bytes_) ||
        (answer != nullptr && answer->analysis && answer->analysis->index() != question_)) {
        refuse(ErrorCode::crashed, "the worker's answer does not fit its question");
    }
}

} // namespace bufscope
