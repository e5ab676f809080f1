// One command while it runs: its words as library values, and its result.
#pragma once

#include "commands/command.hpp"
#include "core/amount.hpp"
#include "interpreter/names.hpp"

namespace bufscope {

struct NamedRange {
    Range range;
    AnyBuffer whole;
    AnyBuffer part;
    std::uint64_t first = 0;
};

struct Call {
    Command command; ///< Handlers write what they resolve back into it, for the log.
    Names& names;
    bool dry_run = false; ///< Check all that can be checked, and change nothing.
    Result result = {};
    std::optional<Event> event = std::nullopt;
    bool failed_after_running = false; ///< It changed something all the same, so a replay must repeat it.
    /// Gives what a read found, once it has ended.
    std::function<Values()> take_values = nullptr;
    FileAccess* file = nullptr;

    const std::string& argument(std::size_t index) const { return command.arguments.at(index); }
    std::span<const std::string> arguments_from(std::size_t index) const {
        return std::span(command.arguments).subspan(index);
    }
    bool option_is(std::string_view key, std::string_view value) const { return command.option(key) == value; }

    NamedRange range(const std::string& text) const;
    Device device(const std::string& spelling) const;
    /// The device that `on=` names, else `fallback`, else the one in use. The log gets its id.
    Device target_device(const std::optional<Device>& fallback = std::nullopt);
    How how() const;
    /// `base` with what `kind=`, `guard=` and the other options of an allocation say.
    Placement placement(Placement base, Type type) const;

    /// Takes the operation's report, and names its event if `event=` says so.
    void ran(const Event& operation);
    void name_buffer(const std::string& name, NamedBuffer named);
};

using Handlers = std::map<std::string, void (*)(Call&)>;
Handlers buffer_handlers();
Handlers operation_handlers();
Handlers ordering_handlers();
Handlers kernel_handlers();
Handlers analysis_handlers();
Handlers file_handlers();

} // namespace bufscope
