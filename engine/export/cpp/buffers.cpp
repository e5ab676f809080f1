// The commands that make and free things, as calls of the library.
#include "core/errors.hpp"
#include "core/text.hpp"
#include "export/cpp/writer.hpp"

#include <algorithm>

namespace bufscope::code {
namespace {

std::string enumerator(std::string_view spelling) {
    std::string name(spelling);
    std::ranges::replace(name, '-', '_');
    return name;
}

std::string type_text(Type type) {
    return fmt::format("Type::parse({})", string_literal(type.name()));
}

/// "{…}", or nothing if all is as usual. A clone names the `original` whose kind it is to keep.
std::string placement_text(LibraryWriter& writer, const outline::Root& root, bool names_device,
                           const std::string& original) {
    constexpr std::array accesses{"read_write", "read", "write", "none"};
    std::vector<std::string> fields;
    if (const std::string device = writer.device(root.device); names_device || root.device != "default") {
        fields.push_back(".on = " + device);
    }
    if (!original.empty() && writer.has_kinds) {
        fields.push_back(fmt::format(".kind = kind_for({}, {})", original, writer.device(root.device)));
    } else if (root.kind != Kind::ordinary) {
        writer.has_kinds = true;
        fields.push_back(".kind = Kind::" + enumerator(to_string(root.kind)));
    }
    if (root.pitched) {
        fields.emplace_back(".pitched = true");
    }
    for (const auto& [who, access] : {std::pair{"kernel", root.kernel_access}, {"host", root.host_access}}) {
        if (access != Access::read_write) {
            fields.push_back(
                fmt::format(".{}_access = Access::{}", who, accesses.at(static_cast<std::size_t>(access))));
        }
    }
    if (root.guard_bytes != 0) {
        fields.push_back(".guard_bytes = " + size_text(root.guard_bytes));
    }
    return fields.empty() ? "" : "{" + join(fields, ", ") + "}";
}

/// The buffer that the command makes. If it is to be refused, the outline forgets it again.
outline::BufferPointer made_by(LibraryWriter& writer, const Command& command, const ArrayInfo* loaded = nullptr) {
    outline::BufferPointer made = writer.outline.apply(command, loaded);
    if (writer.expects_error) {
        writer.outline.apply(Command{.op = "free", .arguments = {made->name}});
    }
    return made;
}

std::string construction(LibraryWriter& writer, const outline::Buffer& buffer, const std::string& original = "") {
    const outline::Root& root = *buffer.root;
    const Type type = buffer.type;
    std::string rest = placement_text(writer, root, false, original);
    rest = root.from ? fmt::format(", {}, {}", rest.empty() ? "{}" : rest, writer.range(*root.from))
                     : (rest.empty() ? "" : ", ") + rest;
    const std::string variable = writer.declare(writer.buffers, "buf", buffer.name);
    if (type.lanes == 1 && !is_small_float(type.scalar) && buffer.layout.shape.size() == 1 && !root.from) {
        return fmt::format("Buffer<{}> {}({}{});", type.scalar == Scalar::boolean ? "bool" : c_type(type.scalar),
                           variable, size_text(buffer.layout.shape[0]), rest);
    }
    return fmt::format("AnyBuffer {}({}, {}{});", variable, type_text(type), sizes_text(buffer.layout.shape), rest);
}

std::string named(LibraryWriter& writer, const Command& command, const std::string& value) {
    return fmt::format("AnyBuffer {} = {};", writer.declare(writer.buffers, "buf", command.arguments[0]), value);
}

std::string view_call(const outline::Buffer& view, bool with_shape) {
    const Layout& layout = view.layout;
    return fmt::format(".view({}{}{})", type_text(view.type), with_shape ? ", " + sizes_text(layout.shape) : "",
                       with_shape && !layout.contiguous() ? ", " + sizes_text(layout.stride_bytes) : "");
}

std::string library_use(LibraryWriter& writer, const Command& command) {
    const std::string spelling = writer.outline.device(command.arguments.at(0));
    const bool is_new = !writer.devices.contains(spelling);
    const std::string found = writer.device(spelling);
    if (writer.expects_error) {
        return "(void)" + found + ";";
    }
    writer.outline.apply(command);
    if (is_new && spelling != "host") {
        writer.out.define("const Device ", writer.devices[spelling] = writer.out.name("device"), found);
    }
    return "";
}

std::string library_alloc(LibraryWriter& writer, const Command& command) {
    return construction(writer, *made_by(writer, command));
}

std::string library_view(LibraryWriter& writer, const Command& command) {
    const std::string range = writer.range(command.arguments.at(1));
    const outline::BufferPointer view = made_by(writer, command);
    return named(writer, command,
                 range +
                     (command.op == "sub" ? ".sub_buffer()" : view_call(*view, command.option("shape").has_value())));
}

std::string library_clone(LibraryWriter& writer, const Command& command) {
    const std::string original = writer.range(command.arguments.at(1)), how = writer.how(command);
    const outline::BufferPointer twin = made_by(writer, command);
    const std::string kind_from = command.option("kind") ? "" : original;
    if (twin->root->from) {
        return construction(writer, *twin, kind_from);
    }
    const bool contents = command.option("contents") != "no";
    const std::string variable = writer.declare(writer.buffers, "buf", twin->name);
    const std::string clone =
        fmt::format("AnyBuffer {} = {}.clone({}{});", variable, original,
                    placement_text(writer, *twin->root, true, kind_from), contents && how.empty() ? "" : ", false");
    return !contents || how.empty()
               ? clone
               : clone + "\n" + writer.issue(command, fmt::format("copy({}, {}{})", original, variable, how), ".event");
}

std::string library_move(LibraryWriter& writer, const Command& command) {
    const std::string variable = writer.buffers.at(command.arguments.at(0));
    writer.outline.apply(command);
    return fmt::format("{0} = {0}.to({1});", variable, writer.device(writer.outline.device(command.arguments.at(1))));
}

std::string library_attach(LibraryWriter& writer, const Command& command) {
    const Lanes handle{Scalar::u8, from_hex(command.option("ipc").value_or("")), true};
    const outline::BufferPointer buffer = made_by(writer, command);
    return named(writer, command,
                 fmt::format("attached({}, {{{}}}, {}, {}){}", writer.device(buffer->root->device), handle.text(),
                             command.option("writable") == "yes", size_text(buffer->layout.offset_bytes),
                             view_call(*buffer, true)));
}

std::string library_free(LibraryWriter& writer, const Command& command) {
    const std::string& name = command.arguments.at(0);
    if (!writer.outline.find(name) && writer.queues.all.erase(name) != 0) {
        return comment("It stays, so that its work can be waited for.");
    }
    writer.outline.apply(command);
    for (LibraryWriter::Variables* variables : {&writer.buffers, &writer.events, &writer.kernels}) {
        if (const auto freed = variables->all.extract(name)) {
            return fmt::format("discard(std::move({}));", freed.mapped());
        }
    }
    refuse(ErrorCode::no_such_name, "there is nothing named {}", quote(name));
}

std::string library_map(LibraryWriter& writer, const Command& command) {
    const std::string range = writer.range(command.arguments.at(1)), how = writer.how(command);
    const std::string name = made_by(writer, command)->name, mode = command.arguments.at(2);
    const std::string mapping = writer.declare(writer.mappings, "map", name);
    if (!writer.expects_error) {
        writer.buffers.all[name] = mapping + ".buffer()";
    }
    return fmt::format("Mapping {}({}, MapMode::{}{});", mapping, range, mode == "rw" ? "read_write" : mode, how) +
           (command.option("event") ? "\n" + writer.issue(command, mapping + ".event()") : "");
}

std::string library_unmap(LibraryWriter& writer, const Command& command) {
    const std::string mapping = writer.mappings.at(command.arguments.at(0)), how = writer.how(command, false);
    std::string unmap = writer.issue(command, fmt::format("{}.unmap({})", mapping, how.empty() ? "" : how.substr(2)));
    if (writer.expects_error) {
        return unmap;
    }
    writer.outline.apply(command);
    writer.buffers.all.erase(command.arguments[0]);
    writer.mappings.all.erase(command.arguments[0]);
    return fmt::format("{}\ndiscard(std::move({}));", unmap, mapping);
}

std::string library_load(LibraryWriter& writer, const Command& command) {
    const Files::Source& source = writer.step->file.value();
    const outline::BufferPointer buffer = made_by(writer, command, &source.info);
    writer.out.statement(construction(writer, *buffer));
    writer.out.begin("");
    return fmt::format("copy_into({}, {});", writer.buffers.at(buffer->name), load_file(writer.out, source));
}

std::string library_handle(LibraryWriter& writer, const Command& command) {
    return fmt::format("printf(\"%s: cl_mem %p, address %p\\n\", {0}, {1}.native().cl_mem_handle, "
                       "(void *){1}.native().address);",
                       writer.out.label(command.arguments.at(0)), writer.range(command.arguments[0]));
}

std::string library_advise(LibraryWriter& writer, const Command& command) {
    return fmt::format("advise({}, Advice::{});", writer.range(command.arguments.at(0)),
                       enumerator(command.arguments.at(1)));
}

std::string library_queue(LibraryWriter& writer, const Command& command) {
    const std::string device = writer.device(writer.outline.target_device(command));
    writer.all_queues.push_back(writer.declare(writer.queues, "queue", command.arguments.at(0)));
    return fmt::format("Queue {}{{{}{}}};", writer.all_queues.back(), device,
                       command.option("order") == "out" ? ", Order::out" : "");
}

std::string library_gate(LibraryWriter& writer, const Command& command) {
    const std::string gate = writer.declare(writer.events, "gate", command.arguments.at(0));
    return fmt::format("Gate {}({});", gate, string_literal(command.arguments[0]));
}

std::string library_open(LibraryWriter& writer, const Command& command) {
    return writer.events.at(command.arguments.at(0)) + ".open();";
}

std::string library_kernel(LibraryWriter& writer, const Command& command) {
    const std::string source = kernel_source(writer.out, command);
    return fmt::format("Kernel {}({}, {}, {});", writer.declare(writer.kernels, "kernel", command.arguments.at(0)),
                       writer.device(writer.outline.target_device(command)), source,
                       string_literal(command.arguments.at(2)));
}

} // namespace

LibraryHandlers library_buffer_writers() {
    return {{"use", library_use},       {"alloc", library_alloc},  {"view", library_view},
            {"sub", library_view},      {"clone", library_clone},  {"move", library_move},
            {"attach", library_attach}, {"free", library_free},    {"map", library_map},
            {"unmap", library_unmap},   {"load", library_load},    {"handle", library_handle},
            {"advise", library_advise}, {"queue", library_queue},  {"gate", library_gate},
            {"open", library_open},     {"kernel", library_kernel}};
}

} // namespace bufscope::code
