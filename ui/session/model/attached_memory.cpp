#include "session/model/attached_memory.hpp"

#include "core/text.hpp"
#include "session/model/history.hpp"

#include <algorithm>

namespace bufscope::ui {

bool AttachedMemory::names(std::string_view range) const {
    return names_.contains(trim(range.substr(0, range.find('['))));
}

bool AttachedMemory::may_write(const LogEntry& entry) const {
    const Command& command = entry.command;
    const std::string& op = command.op;
    const auto names_argument = [&](std::size_t index) {
        return index < command.arguments.size() && names(command.arguments[index]);
    };
    // Nothing holds a kernel to its word, so even an argument that is read-only counts.
    for (std::size_t index = 1; op == "launch" && index < command.arguments.size(); ++index) {
        if (names_argument(index)) {
            return true;
        }
    }
    const auto writes = [this](const Touch& touch) {
        return touch.access != Touch::Access::read && allocations_.contains(touch.allocation);
    };
    // A row that failed after running has no report, so its words count too.
    return ((op == "write" || op == "fill" || op == "generate") && names_argument(0)) ||
           (op == "copy-rect" && names_argument(1)) || names(command.option("into").value_or("")) ||
           (entry.result.report && std::ranges::any_of(entry.result.report->touched, writes));
}

std::optional<std::vector<Command>> AttachedMemory::harmless_part(const LogEntry& entry) const {
    const std::string& op = entry.command.op;
    // By then the map is one for reading, and its unmap gives nothing back.
    if (names_.empty() || op == "unmap") {
        return std::nullopt;
    }
    Command rest = entry.command;
    std::vector<std::string>& words = rest.arguments;
    rest.expected_error.clear();
    if (op == "map") {
        if (words.size() != 3 || !names(words[1]) || (words[2] == "read" && !rest.option("flags"))) {
            return std::nullopt;
        }
        words[2] = "read";
        std::erase_if(rest.options, [](const auto& option) { return option.first == "flags"; });
        return std::vector{rest};
    }
    if (op == "copy") {
        words.clear();
        const std::vector<std::string>& pairs = entry.command.arguments;
        for (std::size_t source = 0; source + 1 < pairs.size(); source += 2) {
            if (!names(pairs[source + 1])) {
                words.insert(words.end(), {pairs[source], pairs[source + 1]});
            }
        }
        if (words.size() < pairs.size()) {
            return words.empty() ? std::vector<Command>() : std::vector{rest};
        }
    }
    return may_write(entry) ? std::optional(std::vector<Command>()) : std::nullopt;
}

void AttachedMemory::pass(const LogEntry& entry) {
    const Command& command = entry.command;
    const std::optional<BufferInfo>& made = entry.result.buffer;
    if (!made) {
        // Any other name that is freed has no buffer of the same name beside it.
        if ((command.op == "free" || command.op == "unmap") && effect_of(entry) == Effect::changes &&
            command.expected_error.empty()) {
            names_.erase(command.arguments.front());
        }
        return;
    }
    const bool over_host_memory = made->kind == Kind::use_host_ptr || made->kind == Kind::registered;
    if (command.op == "attach" || (command.op == "map" && names(command.arguments[1])) ||
        (over_host_memory && names(command.option("from").value_or("")))) {
        allocations_.insert(made->allocation);
    }
    if (allocations_.contains(made->allocation)) {
        names_.insert(made->name);
    } else {
        names_.erase(made->name);
    }
}

} // namespace bufscope::ui
