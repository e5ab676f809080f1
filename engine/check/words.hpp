// Builds commands, and edits their words by what each stands for. The words must fit the command's description.
#pragma once

#include "language/command.hpp"
#include "language/description.hpp"

#include <functional>
#include <span>
#include <string>

namespace bufscope::check {

inline Command unchecked(std::string op, std::vector<std::string> arguments) {
    return {.op = std::move(op), .arguments = std::move(arguments), .unchecked = true};
}
/// Adds the value of each lane in these bytes to the arguments.
Command with_values(Command command, Type type, std::span<const std::byte> bytes);

/// Visits the arguments, and then the options' values.
void for_each_word(Command& command, const std::function<void(const Parameter&, std::string&)>& visit);
/// The first word with this role, or an empty string.
std::string word_for(Command command, Role role);
/// Adds each option of `source` that `command` takes too.
Command with_options_of(Command command, const Command& source);
/// The command's text without its queue, its wait list and its event.
std::string text_without_order(Command command);

} // namespace bufscope::check
