// Edits a command's words by what its description says they stand for. The command must be one that exists.
#pragma once

#include "language/command.hpp"
#include "language/description.hpp"

#include <functional>
#include <string>

namespace bufscope::check {

/// Visits the arguments, and then the options' values.
void for_each_word(Command& command, const std::function<void(const Parameter&, std::string&)>& visit);
/// The first word with this role, or an empty string.
std::string word_for(Command command, Role role);
/// Adds each option of `source` that `command` takes too.
Command with_options_of(Command command, const Command& source);
/// The command's text without its queue, its wait list and its event.
std::string text_without_order(Command command);

} // namespace bufscope::check
