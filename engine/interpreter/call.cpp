#include "interpreter/call.hpp"

#include "commands/options.hpp"
#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace bufscope {

NamedRange Call::range(const std::string& text) const {
    Range parsed = Range::parse(text);
    const AnyBuffer whole = names.buffers.at(parsed.name).buffer;
    const auto [first, count] = parsed.resolve(whole.type(), whole.shape());
    return {std::move(parsed), whole, whole.slice(first, count), first};
}

Device Call::device(const std::string& spelling) const {
    return Device::find(to_lower(spelling) == "default" ? names.defaults().device : spelling);
}

Device Call::target_device(const std::optional<Device>& fallback) {
    const std::optional<std::string> spelling = command.option("on");
    if (!spelling) {
        return fallback ? *fallback : device("default");
    }
    const Device chosen = device(*spelling);
    command.set_option("on", chosen.id());
    return chosen;
}

How Call::how() const {
    const std::optional<std::string> via = command.option("via");
    How chosen{.via = via ? parse_route(*via) : names.defaults().via,
               .blocking = !command.option("event"),
               .tuning = {.dry_run = dry_run}};
    chosen.width_bytes = std::stoul(command.option("width").value_or("16"));
    chosen.items = std::stoul(command.option("items").value_or("1"));
    if ((command.option("width") || command.option("items")) && chosen.via != Route::kernel) {
        refuse(ErrorCode::syntax, "width= and items= shape a kernel copy: add via=kernel");
    }
    if (const std::optional<std::string> after = command.option("after")) {
        for (const std::string& name : split(*after, ',')) {
            chosen.after.push_back(names.events.at(name).event);
        }
    }
    if (const std::optional<std::string> queue = command.option("queue")) {
        chosen.queue = names.queues.at(*queue);
    }
    if (const std::optional<NamedEvent> old = names.events.find(command.option("event").value_or(""));
        old && old->gate) {
        refuse_taken("gate", *command.option("event"));
    }
    return chosen;
}

Placement Call::placement(Placement base, Type type) const {
    for (const auto& [key, value] : command.options) {
        if (key == "kind") {
            base.kind = parse_kind(value);
        } else if (key == "pitch") {
            base.pitched = value == "auto";
        } else if (key == "kernel") {
            base.kernel_access = parse_access(value);
        } else if (key == "host") {
            base.host_access = parse_access(value);
        } else if (key == "guard") {
            base.guard_bytes = Amount::parse(value).bytes(type);
        }
    }
    return base;
}

void Call::ran(const Event& operation) {
    result.report = operation.report();
    result.summary = format_bytes(result.report->bytes);
    if (command.op == "fill" && (command.option("width") || command.option("items"))) {
        result.report->notes.emplace_back("the fill kernel has one shape, so width= and items= had no effect");
    }
    const std::optional<std::string> name = command.option("event");
    if (!name || dry_run) {
        return;
    }
    event = operation;
    result.pending = true;
    if (to_lower(*name) != "none") {
        names.events.put(*name, {operation});
    }
}

void Call::name_buffer(const std::string& name, NamedBuffer named) {
    result.buffer = describe_buffer(name, named);
    if (result.summary.empty()) {
        result.summary = fmt::format("{} on {}", format_bytes(named.buffer.size_bytes()), named.buffer.device().id());
    }
    if (!dry_run) {
        names.buffers.put(name, std::move(named));
    }
}

} // namespace bufscope
