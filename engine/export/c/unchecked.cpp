// Unchecked commands: each is the call that interpreter/unchecked makes for it.
#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "export/c/writer.hpp"
#include "language/options.hpp"

namespace bufscope::code {
namespace {

Operand loose_range(const Writer& writer, const std::string& text, bool writes) {
    Operand range = writer.operand(writer.outline.range(Range::parse(text), true), writes);
    if (!range.part.buffer->layout.contiguous() && !range.place().on_host()) {
        refuse(ErrorCode::unsupported, "{} has gaps, which one driver call cannot skip: leave out unchecked",
               range.part.buffer->name);
    }
    return range;
}

bool holds(const Operand& range, std::uint64_t bytes) {
    const std::uint64_t size = range.part.buffer->bytes;
    return range.part.start_bytes <= size && bytes <= size - range.part.start_bytes;
}

Place host_pointer(const Operand& range, std::uint64_t bytes) {
    const std::string& name = range.part.buffer->name;
    if (!range.object->host || !range.part.buffer->layout.contiguous()) {
        refuse(ErrorCode::bad_value, "{} is not a run of host memory, so it gives the driver no pointer", name);
    }
    if (!holds(range, bytes)) {
        refuse(ErrorCode::out_of_range, "{} B at byte {} run out of {}, and no driver can know that of host memory",
               bytes, range.part.start_bytes, name);
    }
    return *range.object->host + range.part.handle_offset();
}

/// Unchecked work is never held back, so `write` may refer to the caller's variables.
bool issue(Writer& writer, const Command& command, std::vector<Operand> operands,
           std::function<void(const Enqueue&)> write) {
    writer.ordering.submit(command, {std::move(operands), "default", true, std::move(write)});
    return true;
}

bool raw_alloc(Writer& writer, const Command& command) {
    if (writer.outline.target_device(command) == "host") {
        return false;
    }
    const outline::BufferPointer buffer = writer.outline.apply(command);
    const outline::Root& root = *buffer->root;
    Request request{root.name, root.kind, root.bytes, root.kernel_access, root.host_access};
    request.flags = command.option("flags");
    request.beyond_largest = root.beyond_largest;
    Object object{.bytes = root.bytes};
    if (root.from) {
        const Operand from = writer.operand(*root.from, false);
        request.from = host_pointer(from, root.bytes);
        object.parent = root.over ? from.object : nullptr;
    }
    if (writer.api.attempt(command, [&] { static_cast<Made&>(object) = writer.api.allocate(request); })) {
        object.host_access = object.place.space == Place::Space::object ? root.host_access : Access::read_write;
        if (request.flags && to_lower(*request.flags).find("cl_mem_host_") != std::string::npos) {
            object.host_access = Access::none; // Ordinary commands then go through a copy, which is always allowed.
        }
        writer.objects[root.name] = writer.ordering.owned(std::move(object));
    } else {
        writer.outline.apply(Command{.op = "free", .arguments = {root.name}});
    }
    return true;
}

bool raw_sub(Writer& writer, const Command& command) {
    const Operand range = loose_range(writer, command.arguments.at(1), false);
    if (range.place().on_host()) {
        return false;
    }
    const std::string& name = command.arguments[0];
    Object object{{}, range.part.bytes, range.object->host_access, range.object, true, range.part.handle_offset()};
    if (writer.api.attempt(command, [&] {
            static_cast<Made&>(object) = writer.api.sub(name, range.place(), range.part.bytes, command.option("flags"));
        })) {
        writer.outline.apply(command);
        writer.objects[name] = writer.ordering.owned(std::move(object));
    }
    return true;
}

bool raw_map(Writer& writer, const Command& command) {
    const Operand range = loose_range(writer, command.arguments.at(1), false);
    if (range.place().on_host()) {
        return false;
    }
    const outline::BufferPointer mapping = writer.outline.apply(command);
    const Place pointer{Place::Space::host, writer.out.name("map", mapping->name)};
    const auto object = std::make_shared<Object>(Object{{pointer, pointer}, range.part.bytes, {}, range.object});
    issue(writer, command, {range, {outline::all_of(mapping), object, true}}, [&](const Enqueue& how) {
        writer.api.map(how, pointer.base, range.place(), range.part.bytes,
                       command.option("flags").value_or(map_flags(*mapping->root->map_mode)));
    });
    if (expects_driver_error(command)) {
        writer.outline.apply(Command{.op = "free", .arguments = {mapping->name}});
    } else {
        writer.out.line("EXPECT({} != NULL);", pointer.base);
        writer.objects[mapping->name] = object;
    }
    return true;
}

bool raw_unmap(Writer& writer, const Command& command) {
    const Operand mapping = writer.operand(command.arguments.at(0), false);
    const outline::Root& root = *mapping.part.buffer->root;
    if (!root.map_mode || !root.unchecked) {
        return false;
    }
    const Operand range{*root.over, mapping.object->parent, root.map_mode != MapMode::read};
    const std::uint64_t shift = parse_count(command.option("shift").value_or("0"));
    issue(writer, command, {range, mapping},
          [&](const Enqueue& how) { writer.api.unmap(how, range.place(), mapping.place() + shift); });
    if (!expects_driver_error(command)) {
        writer.outline.apply(command);
        writer.objects.erase(command.arguments[0]);
    }
    return true;
}

bool raw_write(Writer& writer, const Command& command) {
    const Operand target = loose_range(writer, command.arguments.at(0), true);
    const std::optional<std::string> from = command.option("from");
    if (target.place().on_host() || from.has_value() == (command.arguments.size() > 1)) {
        return false;
    }
    if (from) {
        const Operand source = loose_range(writer, *from, false);
        const std::uint64_t bytes = source.part.bytes;
        const Place pointer = host_pointer(source, holds(target, bytes) ? bytes : 0);
        return issue(writer, command, {source, target},
                     [&](const Enqueue& how) { writer.api.copy(how, pointer, target.place(), bytes); });
    }
    const Lanes values = values_of(command, target.part.type());
    return issue(writer, command, {target}, [&](const Enqueue& how) {
        writer.api.copy(how, {Place::Space::host, writer.out.constants("values", values)}, target.place(),
                        values.bytes.size());
    });
}

bool raw_read(Writer& writer, const Command& command) {
    const Operand source = loose_range(writer, command.arguments.at(0), false);
    const std::uint64_t bytes = source.part.bytes;
    if (source.place().on_host()) {
        return false;
    }
    if (const std::optional<std::string> into = command.option("into")) {
        const Operand target = loose_range(writer, *into, true);
        const Place pointer = host_pointer(target, holds(source, bytes) ? bytes : 0);
        return issue(writer, command, {source, target},
                     [&](const Enqueue& how) { writer.api.copy(how, source.place(), pointer, bytes); });
    }
    if (command.option("event")) {
        refuse(ErrorCode::syntax, "an unchecked read that does not block needs into=");
    }
    return issue(writer, command, {source}, [&](const Enqueue& how) {
        const std::string values =
            writer.temporary("values", source.part.type().scalar, "allocate(" + size_text(bytes) + ")");
        writer.api.copy(how, source.place(), {Place::Space::host, values}, bytes);
        if (!writer.reproducer && !writer.api.keeps_status()) {
            show_values(writer.out, command.arguments[0], source.part, values);
        }
    });
}

bool raw_expect(Writer& writer, const Command& command) {
    const Operand source = loose_range(writer, command.arguments.at(0), false);
    return !source.place().on_host() && issue(writer, command, {source}, [&](const Enqueue& how) {
        write_expectation(writer, command, source.part, [&](const std::string& wanted) {
            std::string found = writer.temporary("found", source.part.type().scalar,
                                                 fmt::format("allocate_unlike({0}, sizeof {0})", wanted));
            writer.api.copy(how, source.place(), {Place::Space::host, found}, source.part.bytes);
            return found;
        });
    });
}

bool raw_fill(Writer& writer, const Command& command) {
    const Operand target = loose_range(writer, command.arguments.at(0), true);
    return !target.place().on_host() && issue(writer, command, {target}, [&](const Enqueue& how) {
        writer.api.fill(how, target.place(), target.part.bytes, values_of(command, target.part.type()));
    });
}

bool raw_copy(Writer& writer, const Command& command) {
    const Operand source = loose_range(writer, command.arguments.at(0), false);
    const Operand target = loose_range(writer, command.arguments.at(1), true);
    const bool from_host = source.place().on_host(), to_host = target.place().on_host();
    if (from_host && to_host) {
        return false;
    }
    if (command.op == "copy" && (from_host || to_host || command.arguments.size() != 2)) {
        refuse(ErrorCode::unsupported, "one driver call copies one range within one device: use write from= or read "
                                       "into=, or leave out unchecked");
    }
    return issue(writer, command, {source, target}, [&](const Enqueue& how) {
        command.op == "copy" ? writer.api.copy(how, source.place(), target.place(), source.part.bytes)
                             : writer.api.copy_block(how, source.place(), target.place(), rect_of(command));
    });
}

bool raw_prefetch(Writer& writer, const Command& command) {
    const Operand range = loose_range(writer, command.arguments.at(0), false);
    const bool to_host = writer.outline.device(command.arguments.at(1)) == "host";
    return !range.place().on_host() && issue(writer, command, {range}, [&](const Enqueue& how) {
        writer.api.migrate(how, range.place(), range.part.bytes, to_host);
    });
}

bool raw_launch(Writer& writer, const Command& command) {
    const Writer::Kernel& kernel = writer.kernels.at(command.arguments.at(0));
    std::vector<Operand> operands;
    const std::vector<Argument> arguments = launch_arguments(writer, command, operands);
    for (const Operand& operand : operands) {
        if (operand.place().on_host()) {
            refuse(ErrorCode::unsupported, "{} is no memory of the device", operand.part.buffer->name);
        }
    }
    const auto write = [&](const Enqueue& how) {
        writer.api.launch(how, kernel.handle->variable, arguments, grid_of(command));
    };
    writer.ordering.submit(command, {operands, "default", true, write, kernel.handle});
    return true;
}

bool raw_marker(Writer& writer, const Command& command) {
    if (writer.ordering.device_of_queue(command).value_or(writer.outline.device("default")) == "host") {
        refuse(ErrorCode::unsupported, "the host has no driver to ask");
    }
    return issue(writer, command, {}, [&](const Enqueue& how) { writer.api.marker(how, command.op == "barrier"); });
}

bool raw_gate(Writer& writer, const Command& command) {
    writer.ordering.add_gate(command.arguments.at(0), writer.outline.device("default") != "host");
    return true;
}

bool raw_pause(Writer& writer, const Command& command) {
    writer.out.line("pause_ms({});", pause_of(command));
    return true;
}

EventPointer drivers_event(const Writer& writer, const std::string& name) {
    EventPointer event = writer.ordering.event(name);
    if (!event->unchecked) {
        refuse(ErrorCode::unsupported, "{} is no driver's event: only unchecked work on a device has one", name);
    }
    return event;
}

bool raw_expect_event(Writer& writer, const Command& command) {
    const EventPointer event = drivers_event(writer, command.arguments.at(0));
    if (command.arguments.at(1) == "pending") {
        if (event->lane != nullptr) {
            writer.api.flush(event->lane->variable);
        }
        writer.out.statement("pause_ms(30);");
    }
    writer.api.attempt(command, [&] { writer.api.expect_state(*event, command.arguments[1]); });
    return true;
}

bool raw_expect_times(Writer& writer, const Command& command) {
    const std::vector<std::string>& names = command.arguments;
    const EventPointer first = drivers_event(writer, names.at(0));
    writer.out.line("struct stamps {}[{}];", writer.out.local("times"), names.size());
    const bool answered = writer.api.attempt(command, [&] {
        for (std::size_t i = 0; i < names.size(); ++i) {
            const EventPointer event = drivers_event(writer, names[i]);
            if (event->is_gate && writer.api.target == ProgramTarget::cuda) {
                refuse(ErrorCode::unsupported, "on CUDA, the gate {} has no time stamps", names[i]);
            }
            writer.api.read_stamps(*event, *first, fmt::format("&times[{}]", i));
        }
    });
    if (answered) {
        writer.out.line("expect_times(times, {}, {}, {});", names.size(),
                        size_text(parse_count(command.option("apart").value_or("0"))),
                        first->issued.empty() ? "0" : first->issued);
    }
    return true;
}

bool raw_expect_info(Writer& writer, const Command& command) {
    const std::string &key = command.arguments.at(1), &text = command.arguments.at(2);
    const outline::Root& root = *writer.outline.buffer(command.arguments[0])->root;
    const Place place = writer.object(command.arguments[0])->place;
    const std::string wanted = key == "flags"                     ? text
                               : key == "size" || key == "offset" ? size_text(Amount::parse(text).number)
                               : to_lower(text) == "none"         ? "NULL"
                               : key == "parent"                  ? loose_range(writer, text, false).place().base
                                                 : host_pointer(loose_range(writer, text, false), 0).text();
    writer.api.attempt(command, [&] {
        root.map_mode&& key == "pointer" ? writer.out.line("EXPECT({} == {});", place.text(), wanted)
                                         : writer.api.expect_info(place, key, wanted);
    });
    return true;
}

} // namespace

bool write_unchecked(Writer& writer, const Command& command) {
    static const std::map<std::string, bool (*)(Writer&, const Command&)> handlers{{"alloc", raw_alloc},
                                                                                   {"sub", raw_sub},
                                                                                   {"map", raw_map},
                                                                                   {"unmap", raw_unmap},
                                                                                   {"write", raw_write},
                                                                                   {"read", raw_read},
                                                                                   {"expect", raw_expect},
                                                                                   {"fill", raw_fill},
                                                                                   {"copy", raw_copy},
                                                                                   {"copy-rect", raw_copy},
                                                                                   {"prefetch", raw_prefetch},
                                                                                   {"launch", raw_launch},
                                                                                   {"marker", raw_marker},
                                                                                   {"barrier", raw_marker},
                                                                                   {"gate", raw_gate},
                                                                                   {"pause", raw_pause},
                                                                                   {"expect-event", raw_expect_event},
                                                                                   {"expect-times", raw_expect_times},
                                                                                   {"expect-info", raw_expect_info}};
    const auto handler = handlers.find(command.op);
    if (handler == handlers.end()) {
        return false;
    }
    require_driver_options(command);
    return handler->second(writer, command);
}

} // namespace bufscope::code
