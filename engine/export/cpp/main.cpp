// The `main` of a program of Bufscope's library, which keeps the rules and the order of work by itself.
#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "export/cpp/writer.hpp"
#include "export/targets.hpp"

#include <algorithm>
#include <cctype>

namespace bufscope::code {
namespace {

constexpr std::string_view library_main = R"(
int main() {
    try {
        run();
    } catch (const Error &error) {
        const bool mismatch = error.code() == ErrorCode::mismatch;
        fprintf(mismatch ? stdout : stderr, "%s%s\n", mismatch ? "FAIL: " : "", error.what());
        leave(mismatch ? 1 : 2);
    }
}
)";

void require_rules(const Command& unchecked) {
    if (!std::set<std::string_view>{"use", "free", "view", "kernel", "pause"}.contains(unchecked.op)) {
        refuse(ErrorCode::unsupported, "the library always keeps its rules: export unchecked {} to opencl or cuda",
               unchecked.op);
    }
}

std::string statements_of(LibraryWriter& writer, const Command& command) {
    static const LibraryHandlers handlers = [] {
        LibraryHandlers all = library_buffer_writers();
        all.merge(library_operation_writers());
        return all;
    }();
    if (!handlers.contains(command.op)) {
        refuse(ErrorCode::unsupported, "{} has no counterpart in the library", command.op);
    }
    return handlers.at(command.op)(writer, command);
}

/// Empty if the command cannot be written as calls that give its error.
std::string refused_statements(LibraryWriter& writer, Command command) {
    const std::set<std::string_view> of_names_or_files{"free",      "move",    "gate",  "open",  "queue",
                                                       "handle",    "load",    "save",  "find",  "stats",
                                                       "histogram", "compare", "pause", "kernel"};
    if (std::exchange(command.expected_error, "") == "syntax" || of_names_or_files.contains(command.op) ||
        (command.op == "expect" && !is_exact_expectation(command))) {
        return "";
    }
    try {
        return statements_of(writer, parse_command(to_text(command)).value());
    } catch (const Error&) {
        return "";
    }
}

void write_library_command(LibraryWriter& writer, const Step& step) {
    const Command& command = step.command;
    std::string code = command.expected_error;
    writer.step = &step;
    // Such an expectation checks for its own mismatch.
    writer.expects_error =
        !code.empty() && !(code == "mismatch" && command.op == "expect" && !is_exact_expectation(command));
    if (command.unchecked) {
        require_rules(command);
    }
    if (!writer.expects_error) {
        if (std::string statements = statements_of(writer, command); !statements.empty()) {
            writer.out.statement(std::move(statements));
        }
        return;
    }
    const std::string statements = refused_statements(writer, command);
    if (statements.empty() && !step.refused) {
        refuse_unchecked_error(command);
    }
    if (statements.empty()) {
        writer.out.note("Bufscope refuses this before it reaches the library.");
        return;
    }
    if (const std::size_t colon = code.find(':'); colon != std::string::npos) {
        const auto natives = code.begin() + static_cast<std::ptrdiff_t>(colon);
        std::transform(natives, code.end(), natives,
                       [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    }
    writer.out.line("expect_error({}, {}, [&] {{\n    {}\n}});", writer.out.label(command.op), string_literal(code),
                    join(split(statements, '\n'), "\n    "));
}

} // namespace

const std::string& LibraryWriter::Variables::at(const std::string& name) const {
    if (!all.contains(name)) {
        refuse(ErrorCode::no_such_name, "there is no {} {}", noun, quote(name));
    }
    return all.at(name);
}

std::string LibraryWriter::declare(Variables& variables, const std::string& prefix, const std::string& name) {
    std::string variable = out.name(prefix, name);
    if (!expects_error) {
        variables.all[name] = variable;
    }
    return variable;
}

std::string LibraryWriter::range(const outline::Part& part) const {
    const std::string& buffer = buffers.at(part.buffer->name);
    return part.whole() ? buffer : fmt::format("{}.slice({}, {})", buffer, part.first(), part.count());
}

std::string LibraryWriter::device(const std::string& spelling) {
    const std::string found = spelling == "default" ? "Device::get_default()"
                              : spelling == "host"  ? "Device::host()"
                                                    : fmt::format("Device::find({})", string_literal(spelling));
    return expects_error && !devices.contains(spelling) ? found : devices.emplace(spelling, found).first->second;
}

std::string LibraryWriter::how(const Command& command, bool routed) const {
    std::vector<std::string> fields;
    const std::optional<std::string> via = command.option("via"), after = command.option("after");
    if (const Route route = via      ? parse_route(*via)
                            : routed ? outline.via()
                                     : Route::automatic;
        route != Route::automatic) {
        fields.push_back(fmt::format(".via = Route::{}", to_string(route)));
    }
    if (command.option("event")) {
        fields.emplace_back(".blocking = false");
    }
    if (after) {
        std::vector<std::string> names = split(*after, ',');
        std::ranges::transform(names, names.begin(), [&](const std::string& name) { return events.at(name); });
        fields.push_back(".after = {" + join(names, ", ") + "}");
    }
    if (const std::optional<std::string> queue = command.option("queue")) {
        fields.push_back(".queue = " + queues.at(*queue));
    }
    if (command.option("as") == "bytes") {
        fields.emplace_back(".as_bytes = true");
    }
    for (const auto& [key, field] : {std::pair{"width", ".width_bytes = "}, {"items", ".items = "}}) {
        if (const std::optional<std::string> value = command.option(key)) {
            fields.push_back(field + *value);
        }
    }
    return fields.empty() ? "" : ", {" + join(fields, ", ") + "}";
}

std::string LibraryWriter::issue(const Command& command, const std::string& call, const char* to_event) {
    const std::optional<std::string> name = command.option("event");
    has_pending_work = has_pending_work || name;
    if (!name || to_lower(*name) == "none" || expects_error) {
        return call + ";";
    }
    return fmt::format("Event {} = {}{};", declare(events, "event", *name), call, to_event);
}

std::string LibraryWriter::finish_all() {
    std::vector<std::string> statements;
    device("host");
    statements.reserve(devices.size() + all_queues.size());
    for (const auto& [spelling, expression] : devices) {
        statements.push_back(fmt::format("Queue::of({}).finish();", expression));
    }
    for (const std::string& queue : all_queues) {
        statements.push_back(queue + ".finish();");
    }
    return join(statements, "\n");
}

std::string cpp_main(const Script& script) {
    LibraryWriter writer;
    Listing& out = writer.out;
    script.write_each(out, [&](const Step& step) { write_library_command(writer, step); });
    writer.expects_error = false;
    if (writer.has_pending_work && !script.unfinished) {
        out.begin("The work ends.");
        out.statement(writer.finish_all());
    }
    if (writer.shows_later) {
        out.statement("for (const auto &show : std::exchange(shown_later, {}))\n    show();");
    }
    out.use_unused();
    script.write_failures(out);
    return fmt::format("{}static void run() {{\n{}}}\n{}", out.globals(), out.body(), library_main);
}

} // namespace bufscope::code
