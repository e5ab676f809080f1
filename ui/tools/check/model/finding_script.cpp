#include "tools/check/model/finding_script.hpp"

#include "check/words.hpp"
#include "core/text.hpp"
#include "language/script.hpp"
#include "session/model/strings.hpp"
#include "session/model/vocabulary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace bufscope::ui {
namespace {

using NewNames = std::map<std::string, std::string>;

NewNames replacements_for_taken_names(const check::Script& commands, const Inventory& inventory) {
    std::set<std::string> own;
    for (const Command& command : commands) {
        for (const Effects::Mention& mention : Op(command).effects.mentions) {
            if (mention.use == Use::makes) {
                own.insert(mention.range.name);
            }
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

Command with_new_names(Command command, const NewNames& names) {
    check::for_each_word(command, [&](const Parameter& parameter, std::string& word) {
        constexpr std::array never_names{Role::type, Role::values, Role::device, Role::kind, Role::choice, Role::file};
        std::vector<std::string> parts = split(word, ',');
        for (std::string& part : parts) {
            const auto found = names.find(part.substr(0, part.find('[')));
            if (found != names.end() && std::ranges::count(never_names, parameter.role) == 0) {
                part.replace(0, found->first.size(), found->second);
            }
        }
        word = join(parts, ",");
    });
    return command;
}

std::string failure_comment(const check::Finding& finding) {
    std::string remarks = "Expected: " + finding.expected + "\nActual: " + finding.actual;
    if (finding.difference) {
        remarks += "\n" + check::difference_text(*finding.difference);
    }
    return "# ^ This line fails.\n#   " + join(split(trim(remarks), '\n'), "\n#   ");
}

} // namespace

std::string finding_script(const check::Finding& finding, const std::string& device_id, const Inventory& inventory) {
    std::vector<std::string> lines{"use " + device_id};
    const NewNames names = replacements_for_taken_names(finding.commands, inventory);
    for (const auto& [name, free] : names) {
        lines.push_back(fmt::format("# {} stands for {}, which is taken.", free, name));
    }
    lines.push_back("# " + finding.summary);
    for (std::size_t at = 0; at < finding.commands.size(); ++at) {
        lines.push_back(to_text(with_new_names(finding.commands[at], names)));
        if (at == finding.failing) {
            lines.push_back(failure_comment(finding));
        }
    }
    return script_text(lines);
}

} // namespace bufscope::ui
