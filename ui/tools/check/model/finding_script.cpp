#include "tools/check/model/finding_script.hpp"

#include "core/text.hpp"
#include "language/command.hpp"
#include "session/model/strings.hpp"
#include "session/model/vocabulary.hpp"

#include <map>
#include <set>

namespace bufscope::ui {
namespace {

using NewNames = std::map<std::string, std::string>;

void for_each_word(Command& command, const std::function<void(Role, std::string&)>& visit) {
    const Description& description = describe(command.op);
    for (std::size_t at = 0; at < command.arguments.size(); ++at) {
        visit(description.arguments[std::min(at, description.arguments.size() - 1)].role, command.arguments[at]);
    }
    for (auto& [key, value] : command.options) {
        visit(std::ranges::find(description.options, key, &Parameter::name)->role, value);
    }
}

NewNames replacements_for_taken_names(const std::vector<std::string>& lines, const Inventory& inventory) {
    std::set<std::string> own;
    for (const std::string& line : lines) {
        if (std::optional<Command> command = parse_command(line)) {
            for_each_word(*command, [&](Role role, const std::string& word) {
                if (role == Role::new_name) {
                    own.insert(word);
                }
            });
        }
    }
    const auto taken = [&](const std::string& name) { return unused_name(inventory, to_qt(name)) != to_qt(name); };
    NewNames names;
    for (const std::string& name : own) {
        std::string free = name;
        for (int number = 2; taken(free) || (free != name && own.contains(free)); ++number) {
            free = name + '_' + std::to_string(number);
        }
        if (free != name) {
            names[name] = free;
        }
    }
    return names;
}

std::string with_new_names(const std::string& line, const NewNames& names) {
    std::optional<Command> command = parse_command(line);
    if (!command || names.empty()) {
        return line;
    }
    for_each_word(*command, [&](Role role, std::string& word) {
        constexpr std::array never_names{Role::type, Role::values, Role::device, Role::kind, Role::choice, Role::file};
        std::vector<std::string> parts = split(word, ',');
        for (std::string& part : parts) {
            const auto found = names.find(part.substr(0, part.find('[')));
            if (found != names.end() && std::ranges::count(never_names, role) == 0) {
                part.replace(0, found->first.size(), found->second);
            }
        }
        word = join(parts, ",");
    });
    return to_text(*command);
}

std::string failure_comment(const check::Finding& finding) {
    std::string remarks = "Expected: " + finding.expected + "\nActual: " + finding.actual;
    if (finding.difference) {
        remarks += "\n" + check::difference_text(*finding.difference);
    }
    return "# ^ This line fails.\n#   " + join(split(trim(remarks), '\n'), "\n#   ") + "\n";
}

} // namespace

std::string finding_script(const check::Finding& finding, const std::string& device_id, const Inventory& inventory) {
    std::vector<std::string> lines = split(trim(finding.script), '\n');
    std::string text = std::exchange(lines.front(), {}) + "\nuse " + device_id + "\n"; // The first is the version.
    const NewNames names = replacements_for_taken_names(lines, inventory);
    for (const auto& [name, free] : names) {
        text.append("# ").append(free).append(" stands for ").append(name).append(", which is taken.\n");
    }
    for (std::size_t at = 1; at < lines.size(); ++at) {
        text += with_new_names(lines[at], names) + "\n" + (at + 1 == finding.line ? failure_comment(finding) : "");
    }
    return text;
}

} // namespace bufscope::ui
