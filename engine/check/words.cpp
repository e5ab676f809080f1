#include "check/words.hpp"

#include "core/values.hpp"

#include <algorithm>

namespace bufscope::check {
namespace {

const Parameter* find_option(const Command& command, const std::string& key) {
    const std::vector<Parameter>& options = describe(command.op).options;
    const auto found = std::ranges::find(options, key, &Parameter::name);
    return found == options.end() ? nullptr : &*found;
}

} // namespace

Command with_values(Command command, Type type, std::span<const std::byte> bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += type.lane_bytes()) {
        command.arguments.push_back(format_lane(type.scalar, &bytes[at]));
    }
    return command;
}

void for_each_word(Command& command, const std::function<void(const Parameter&, std::string&)>& visit) {
    const std::vector<Parameter>& arguments = describe(command.op).arguments;
    for (std::size_t i = 0; std::string & word : command.arguments) {
        visit(arguments.at(std::min(i++, arguments.size() - 1)), word);
    }
    for (auto& [key, word] : command.options) {
        visit(*find_option(command, key), word);
    }
}

std::string word_for(Command command, Role role) {
    std::string first;
    for_each_word(command, [&](const Parameter& parameter, const std::string& word) {
        first = first.empty() && parameter.role == role ? word : first;
    });
    return first;
}

Command with_options_of(Command command, const Command& source) {
    std::ranges::copy_if(source.options, std::back_inserter(command.options),
                         [&](const auto& option) { return find_option(command, option.first) != nullptr; });
    return command;
}

std::string text_without_order(Command command) {
    std::erase_if(command.options, [&](const auto& option) {
        const Parameter& parameter = *find_option(command, option.first);
        return parameter.role == Role::queue || parameter.role == Role::event || parameter.made == Role::event;
    });
    return to_text(command);
}

} // namespace bufscope::check
