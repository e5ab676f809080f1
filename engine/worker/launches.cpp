#include "worker/launches.hpp"

#include "core/text.hpp"

namespace bufscope {

void Launches::sent(std::uint64_t request, const Command& command) {
    const std::vector<std::string>& words = command.arguments;
    if (command.op == "kernel" && words.size() > 2) {
        entries_[words[0]] = words[2];
    } else if (command.op == "launch" && !words.empty()) {
        const auto entry = entries_.find(words[0]);
        const bool renamed = entry != entries_.end() && entry->second != words[0];
        unfinished_[request] = quote(words[0]) + (renamed ? " (" + printable(entry->second) + ")" : "");
    }
}

void Launches::answered(const wire::Reply& reply) {
    const auto* result = std::get_if<Result>(&reply.body);
    if ((result != nullptr && !result->pending) || std::holds_alternative<wire::Completed>(reply.body)) {
        unfinished_.erase(reply.id);
    }
}

std::string Launches::running(std::uint64_t up_to_request) const {
    return !unfinished_.empty() && unfinished_.begin()->first <= up_to_request ? unfinished_.begin()->second : "";
}

} // namespace bufscope
