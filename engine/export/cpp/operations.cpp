// The commands that move bytes or look at them, as calls of the library.
#include "core/errors.hpp"
#include "core/text.hpp"
#include "export/cpp/writer.hpp"
#include "language/options.hpp"

namespace bufscope::code {
namespace {

/// The range, once it is known to fit the data as a script requires.
std::string target_for(const LibraryWriter& writer, const std::string& text, std::uint64_t bytes) {
    const outline::Part target = writer.outline.range(Range::parse(text));
    outline::fitted(target, bytes);
    return writer.range(target);
}

std::string library_write(LibraryWriter& writer, const Command& command) {
    const std::optional<std::string> from = command.option("from");
    if (from.has_value() == (command.arguments.size() > 1)) {
        refuse(ErrorCode::syntax, "write takes either values or from=RANGE");
    }
    const std::string& target = command.arguments[0];
    if (from) {
        return writer.issue(command,
                            fmt::format("write({}, {}{})",
                                        target_for(writer, target, writer.outline.range(Range::parse(*from)).bytes),
                                        writer.range(*from), writer.how(command)));
    }
    const Lanes values = values_of(command, writer.outline.range(Range::parse(target)).type());
    return writer.issue(command, fmt::format("write_values<{}>({}, {{{}}}{})", c_type(values.scalar),
                                             target_for(writer, target, values.bytes.size()), values.text(),
                                             writer.how(command)));
}

std::string library_read(LibraryWriter& writer, const Command& command) {
    const outline::Part source = writer.outline.range(Range::parse(command.arguments.at(0)));
    if (const std::optional<std::string> into = command.option("into")) {
        return writer.issue(command, fmt::format("read({}, {}{})", writer.range(source),
                                                 target_for(writer, *into, source.bytes), writer.how(command)));
    }
    writer.shows_later = writer.shows_later || command.option("event");
    return writer.issue(command,
                        fmt::format("show_{}({}, {}{})", scalar_name(source.type().scalar),
                                    writer.out.label(command.arguments[0]), writer.range(source), writer.how(command)));
}

std::string library_fill(LibraryWriter& writer, const Command& command) {
    const outline::Part range = writer.outline.range(Range::parse(command.arguments.at(0)));
    return writer.issue(command,
                        fmt::format("fill_values<{}>({}, {{{}}}{})", c_type(range.type().scalar), writer.range(range),
                                    values_of(command, range.type()).text(), writer.how(command)));
}

std::string library_generate(LibraryWriter& writer, const Command& command) {
    return writer.issue(command,
                        fmt::format("generate({}, Data::{}, {}{})", writer.range(command.arguments.at(0)),
                                    command.arguments.at(1), size_text(seed_of(command)), writer.how(command)));
}

std::string library_copy(LibraryWriter& writer, const Command& command) {
    if (command.arguments.size() % 2 != 0) {
        refuse(ErrorCode::syntax, "copy takes pairs of source and target, and the last source has no target");
    }
    std::vector<std::string> pairs;
    for (std::size_t i = 0; i < command.arguments.size(); i += 2) {
        const outline::Part source = writer.outline.range(Range::parse(command.arguments[i]));
        const std::string& target = command.arguments[i + 1];
        const std::uint64_t bytes = command.option("as") == "bytes"
                                        ? source.bytes
                                        : converted_bytes(source, writer.outline.range(Range::parse(target)).type());
        pairs.push_back(writer.range(source) + ", " + target_for(writer, target, bytes));
    }
    const std::string ranges = pairs.size() == 1 ? pairs[0] : "std::vector<CopyPair>{{" + join(pairs, "}, {") + "}}";
    return writer.issue(command, fmt::format("copy({}{})", ranges, writer.how(command)), ".event");
}

std::string library_copy_rect(LibraryWriter& writer, const Command& command) {
    const Rect rect = rect_of(command);
    const auto side = [](const Rect::Side& given) {
        return fmt::format("{{{}, {}, {}}}", sizes_text(given.origin), size_text(given.row_pitch),
                           size_text(given.slice_pitch));
    };
    return writer.issue(command,
                        fmt::format("copy_rect({}, {}, {{.size = {}, .source = {}, .target = {}}}{})",
                                    writer.range(command.arguments.at(0)), writer.range(command.arguments.at(1)),
                                    sizes_text(rect.size), side(rect.source), side(rect.target), writer.how(command)));
}

std::string library_prefetch(LibraryWriter& writer, const Command& command) {
    return writer.issue(command, fmt::format("prefetch({}, {}{})", writer.range(command.arguments.at(0)),
                                             writer.device(writer.outline.device(command.arguments.at(1))),
                                             writer.how(command)));
}

std::string library_launch(LibraryWriter& writer, const Command& command) {
    std::vector<std::string> arguments;
    for (const std::string& text : std::span(command.arguments).subspan(1)) {
        const std::optional<std::pair<Type, Lanes>> value = typed_value(text);
        if (!value) {
            arguments.push_back(writer.range(text));
            continue;
        }
        const auto& [type, lanes] = *value;
        const bool is_plain = type.lanes == 1 && !is_small_float(type.scalar) && type.scalar != Scalar::boolean;
        arguments.push_back(is_plain ? fmt::format("{}{{{}}}", c_type(type.scalar), lanes.text())
                                     : fmt::format("typed<{}>({}, {{{}}})", c_type(type.scalar),
                                                   string_literal(type.name()), lanes.text()));
    }
    const Grid grid = grid_of(command);
    return writer.issue(
        command, fmt::format("{}.launch({{{}}}, {{.global = {}{}}}{})", writer.kernels.at(command.arguments[0]),
                             join(arguments, ", "), sizes_text(grid.global),
                             grid.local.empty() ? "" : ", .local = " + sizes_text(grid.local), writer.how(command)));
}

std::string library_wait(LibraryWriter& writer, const Command& command) {
    std::vector<std::string> statements;
    for (const std::string& name : command.arguments) {
        const std::string& event = writer.events.at(name);
        statements.push_back(event.starts_with("gate_") ? fmt::format("static_cast<Event>({}).wait();", event)
                                                        : event + ".wait();");
    }
    return statements.empty() ? writer.finish_all() : join(statements, "\n");
}

std::string fetched_array(LibraryWriter& writer, const outline::Part& part, const std::string& arguments) {
    const std::string values = writer.out.local("values");
    writer.out.line("const auto {} = values_in<{}>({});", values, c_type(part.type().scalar), arguments);
    return values + ".data()";
}

std::string library_analysis(LibraryWriter& writer, const Command& command) {
    const std::vector<outline::Part> parts = analysed_parts(writer.outline, command);
    analyse(writer.out, command, parts, [&](std::size_t i) {
        return fetched_array(writer, parts[i], writer.range(parts[i]) + (i == 0 ? writer.how(command, false) : ""));
    });
    return "";
}

std::string library_expect(LibraryWriter& writer, const Command& command) {
    if (!is_exact_expectation(command)) {
        return library_analysis(writer, command);
    }
    const outline::Part range = writer.outline.range(Range::parse(command.arguments.at(0)));
    return fmt::format("expect_{}({}, {}, {{{}}}{});", scalar_name(range.type().scalar),
                       writer.out.label(command.arguments[0]), writer.range(range),
                       values_of(command, range.type()).text(), writer.how(command, false));
}

std::string library_save(LibraryWriter& writer, const Command& command) {
    const outline::Part range = writer.outline.range(Range::parse(command.arguments.at(0)));
    // A clone waits for the writes that are pending.
    const std::string array = fetched_array(writer, range, writer.range(range) + ".clone({.on = Device::host()})");
    save_file(writer.out, command, range, array);
    return "";
}

} // namespace

LibraryHandlers library_operation_writers() {
    return {{"write", library_write},
            {"read", library_read},
            {"expect", library_expect},
            {"fill", library_fill},
            {"generate", library_generate},
            {"copy", library_copy},
            {"copy-rect", library_copy_rect},
            {"prefetch", library_prefetch},
            {"launch", library_launch},
            {"wait", library_wait},
            {"stats", library_analysis},
            {"histogram", library_analysis},
            {"find", library_analysis},
            {"compare", library_analysis},
            {"save", library_save},
            {"pause",
             [](LibraryWriter&, const Command& command) { return fmt::format("pause_ms({});", pause_of(command)); }}};
}

} // namespace bufscope::code
