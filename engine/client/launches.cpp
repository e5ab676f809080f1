#include "client/launches.hpp"

#include "core/text.hpp"

namespace bufscope {

void Launches::sent(std::uint64_t request, const Op& op) {
    if (const auto* kernel = op.as<op::Kernel>()) {
        entries_[kernel->name] = kernel->entry;
    } else if (const auto* launch = op.as<op::Launch>()) {
        const auto entry = entries_.find(launch->kernel);
        const bool renamed = entry != entries_.end() && entry->second != launch->kernel;
        unfinished_[request] = quote(launch->kernel) + (renamed ? " (" + printable(entry->second) + ")" : "");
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
