// For writing the commands' descriptions.
#pragma once

#include "commands/description.hpp"

namespace bufscope {

using Parameters = std::vector<Parameter>;

inline Parameter option(std::string key, Role role, std::string help) {
    return {.name = std::move(key), .role = role, .help = std::move(help), .required = false};
}

inline Parameter choice(std::string key, std::vector<std::string> choices, std::string help) {
    return {std::move(key), Role::choice, std::move(help), std::move(choices), false};
}

inline Parameter repeated(std::string name, Role role, std::string help, bool required) {
    return {std::move(name), role, std::move(help), {}, required, true};
}

inline Parameters ordering_options() {
    return {option("event", Role::new_name, "Do not block, and name the work; `none` fires and forgets"),
            option("after", Role::event, "Events and gates to wait for first"),
            option("queue", Role::queue, "The queue to run on")};
}

std::vector<Description> analysis_commands();
std::vector<Description> file_commands();
/// Marks those that `unchecked` takes, gives them its options, and adds the commands that only it has.
void add_unchecked_forms(std::vector<Description>& all);

} // namespace bufscope
