#include "log/attached_memory.hpp"

#include "log/history.hpp"

#include <algorithm>

namespace bufscope {

bool AttachedMemory::may_write(const LogEntry& entry) const {
    // A row that failed after running has no report, so what it mentions counts too. Nothing stops a kernel from
    // writing to an argument that is read-only.
    const auto mentions = [this](const Effects::Mention& mention) { return mention.writes() && names(mention.range); };
    const auto touches = [this](const Touch& touch) {
        return touch.access != Touch::Access::read && allocations_.contains(touch.allocation);
    };
    return std::ranges::any_of(entry.op.effects.mentions, mentions) ||
           (entry.result.report && std::ranges::any_of(entry.result.report->touched, touches));
}

std::optional<std::vector<Command>> AttachedMemory::harmless_part(const LogEntry& entry) const {
    const Op& op = entry.op;
    // By then the map is one for reading, and its unmap gives nothing back.
    if (names_.empty() || op.is<op::Unmap>()) {
        return std::nullopt;
    }
    Command rest = op.command;
    rest.expected_error.clear();
    if (const auto* map = op.as<op::Map>()) {
        if (!names(map->range) || (map->mode == MapMode::read && !op.flags)) {
            return std::nullopt;
        }
        rest.arguments = {map->name, map->range.text, "read"};
        rest.erase_option("flags");
        return std::vector{rest};
    }
    if (const auto* copy = op.as<op::Copy>()) {
        std::vector<std::string>& words = rest.arguments;
        words.clear();
        for (std::size_t source = 0; source + 1 < copy->ranges.size(); source += 2) {
            if (!names(copy->ranges[source + 1])) {
                words.insert(words.end(), {copy->ranges[source].text, copy->ranges[source + 1].text});
            }
        }
        if (words.size() < copy->ranges.size()) {
            return words.empty() ? std::vector<Command>() : std::vector{rest};
        }
    }
    return may_write(entry) ? std::optional(std::vector<Command>()) : std::nullopt;
}

void AttachedMemory::pass(const LogEntry& entry) {
    const Op& op = entry.op;
    const std::optional<BufferInfo>& made = entry.result.buffer;
    if (!made) {
        // Any other name that is freed has no buffer of the same name beside it.
        const Effects::Mention* ended = op.effects.first(Use::ends);
        if (ended != nullptr && effect_of(entry) == Effect::changes && op.command.expected_error.empty()) {
            names_.erase(ended->range.name);
        }
        return;
    }
    const bool over_host_memory = made->kind == Kind::use_host_ptr || made->kind == Kind::registered;
    if (op.is<op::Attach>() || (op.is<op::Map>() && names(op.as<op::Map>()->range)) ||
        (over_host_memory && op.from && names(*op.from))) {
        allocations_.insert(made->allocation);
    }
    if (allocations_.contains(made->allocation)) {
        names_.insert(made->name);
    } else {
        names_.erase(made->name);
    }
}

} // namespace bufscope
