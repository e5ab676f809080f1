#include "check/script_lines.hpp"

#include "commands/script.hpp"
#include "core/amount.hpp"
#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <fstream>

namespace bufscope::check {
namespace {

/// The word in which a command names a device, or null. No command has two.
std::string* device_word(Command& command) {
    if (command.op == "use" || command.op == "move" || command.op == "prefetch") {
        return &command.arguments.back();
    }
    const auto on = std::ranges::find(command.options, "on", [](const auto& option) { return option.first; });
    return on == command.options.end() ? nullptr : &on->second;
}

/// Empty if the command names no device, or only the one in use. A device that is not here goes by its spelling.
std::string named_device(Command& command, const Catalog& catalog) {
    const std::string* word = device_word(command);
    if (word == nullptr || to_lower(*word) == "default" || !command.expected_error.empty()) {
        return "";
    }
    try {
        return find_device(catalog, *word).id;
    } catch (const Error&) {
        return *word;
    }
}

} // namespace

Command ScriptLine::second() const {
    Command other = command;
    if (!second_device.empty()) {
        *device_word(other) = second_device;
    }
    return other;
}

void refuse_line(std::size_t line, const Failure& failure) {
    throw Error(failure.code, fmt::format("line {}: {}", line, failure.message), failure.native);
}

std::vector<ScriptLine> read_lines(const std::filesystem::path& path) {
    constexpr std::size_t max_commands = 100000;
    std::ifstream file = open_input(path);
    ScriptReader reader(file);
    std::vector<ScriptLine> lines;
    try {
        while (std::optional<Command> command = reader.next()) {
            if (lines.size() == max_commands) {
                refuse(ErrorCode::too_large, "a script to check has at most {} commands", max_commands);
            }
            include_files(*command, path.parent_path());
            if (command->op == "generate" && !command->option("seed")) {
                command->set_option("seed", std::to_string(reader.line()));
            } else if (command->op == "kernel" && command->option("source")) {
                command->arguments[1] = std::filesystem::path(command->arguments[1]).filename();
            }
            lines.push_back({reader.line(), std::move(*command)});
        }
    } catch (const Error& error) {
        refuse_line(reader.line(), {error.code(), error.what()});
    }
    return lines;
}

const DeviceInfo& place_script(std::vector<ScriptLine>& lines, const Catalog& catalog, const Request& request) {
    std::vector<std::string> named;
    std::set<std::string> drivers;
    for (ScriptLine& line : lines) {
        if (const std::string& id = named.emplace_back(named_device(line.command, catalog));
            !id.empty() && id != "host") {
            drivers.insert(id);
        }
    }
    // A log starts with the device of its session. Where that is the host, the work may still be on another.
    std::string own = !lines.empty() && lines[0].command.op == "use" ? named[0] : "";
    if ((own.empty() || own == "host") && !drivers.empty()) {
        own = drivers.size() == 1 && (own == "host" || request.device.empty()) ? *drivers.begin() : "";
    }
    const DeviceInfo& device = starting_device(catalog, request.device.empty() ? own : request.device);
    const std::string other = request.against.empty() ? "" : find_device(catalog, request.against).id;
    if (other == device.id) {
        refuse(ErrorCode::bad_value,
               "the script runs on {0}, and {0} cannot be compared with itself: name another device", device.id);
    }
    if (!other.empty() && device.exclusive && same_card(device, find_device(catalog, other))) {
        refuse(ErrorCode::unsupported,
               "{} and {} cannot run side by side: they are one card, and it is in exclusive mode", device.id, other);
    }
    for (std::size_t i = 0; i < lines.size(); ++i) {
        // Other mentions of the host ask for host memory, which both runs need.
        const bool moves = named[i] == "host" ? own == "host" && lines[i].command.op == "use"
                                              : !named[i].empty() && (named[i] == own || named[i] == device.id);
        if (moves) {
            *device_word(lines[i].command) = device.id;
            lines[i].second_device = other;
        }
    }
    return device;
}

Command read_like(const Command& expect) {
    Command read = expect;
    read.op = "read";
    read.arguments = {expect.unchecked ? expect.arguments[0] : Range::parse(expect.arguments[0]).name + "[0:+1]"};
    read.expected_error.clear();
    std::erase_if(read.options, [](const auto& option) { return option.first != "after" && option.first != "queue"; });
    return read;
}

} // namespace bufscope::check
