#include "apis/calls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

namespace bufscope {
namespace {

using Purpose = DriverFunction::Purpose;

/// A function that no API describes has no parameters.
const DriverFunction& function_of(const DriverCall& call) {
    static const auto& functions = *new auto([] {
        std::unordered_map<std::string_view, DriverFunction> all{{"", {}}};
        for (const ApiInfo* api : apis::all()) {
            for (const DriverFunction& function : api->functions()) {
                all.emplace(function.name, function);
            }
        }
        return all;
    }());
    const auto found = functions.find(call.name);
    return found != functions.end() ? found->second : functions.at("");
}

DriverParameter parameter_of(const DriverCall& call, std::size_t index) {
    const std::vector<DriverParameter>& parameters = function_of(call).parameters;
    return parameters.size() == call.arguments.size() ? parameters[index] : "";
}

/// `constants` may be null.
std::string argument_text(const CallArgument& argument, const Constants* constants) {
    if (const auto* sizes = std::get_if<std::vector<std::uint64_t>>(&argument.contents)) {
        if (constants != nullptr && !constants->structure.empty()) {
            std::vector<std::string> members;
            for (const std::uint64_t member : *sizes) {
                members.push_back(members.size() < constants->named_members ? constant_text(member, *constants)
                                                                            : std::to_string(member));
            }
            return fmt::format("&({}){{{}}}", constants->structure, fmt::join(members, ", "));
        }
        return fmt::format("(size_t[]){{{}}}", fmt::join(*sizes, ", "));
    }
    if (const auto* bytes = std::get_if<std::vector<std::uint8_t>>(&argument.contents)) {
        return fmt::format("(uint8_t[]){{{}}}", fmt::join(*bytes, ","));
    }
    const auto [form, bits] = argument.value;
    const bool is_natural =
        form == CallValue::Form::natural || (form == CallValue::Form::integer && static_cast<std::int64_t>(bits) >= 0);
    return constants != nullptr && is_natural ? constant_text(bits, *constants) : to_text(argument.value);
}

} // namespace

std::string constant_text(std::uint64_t value, const Constants& constants) {
    if (const auto found = std::ranges::find(constants.names, value, &Constant::value);
        found != constants.names.end()) {
        return std::string(found->name);
    }
    if (constants.form == Constants::Form::choice || (constants.form == Constants::Form::flags && value == 0)) {
        return std::to_string(value);
    }
    std::vector<std::string> parts;
    for (const Constant& flag : constants.names) {
        if ((value & flag.value) != 0) {
            parts.emplace_back(flag.name);
            value &= ~flag.value;
        }
    }
    if (value != 0 || parts.empty()) {
        parts.push_back(fmt::format("{:#x}", value));
    }
    return fmt::to_string(fmt::join(parts, " | "));
}

bool queues_work(const DriverCall& call) {
    return function_of(call).purpose == Purpose::queues;
}

bool waits_for_work(const DriverCall& call) {
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        if (parameter_of(call, i).blocks && call.arguments[i].value.bits != 0) {
            return true;
        }
    }
    return function_of(call).purpose == Purpose::waits;
}

bool is_bookkeeping(const DriverCall& call) {
    return function_of(call).purpose == Purpose::bookkeeping && call.outcome &&
           call.outcome->verdict == CallOutcome::Verdict::success;
}

std::string pointer_text(const void* pointer) {
    return to_text(CallValue{CallValue::Form::pointer, reinterpret_cast<std::uintptr_t>(pointer)});
}

std::string to_text(const CallValue& value) {
    switch (value.form) {
    case CallValue::Form::pointer:
        return value.bits == 0 ? "NULL" : fmt::format("{:#x}", value.bits);
    case CallValue::Form::natural:
        return std::to_string(value.bits);
    case CallValue::Form::integer:
        return std::to_string(static_cast<std::int64_t>(value.bits));
    default:
        return "{…}";
    }
}

std::string to_text(const CallOutcome& outcome) {
    return outcome.made != 0 ? fmt::format("{:#x}", outcome.made) : outcome.status;
}

std::string to_c(const DriverCall& call) {
    std::vector<std::string> arguments(call.arguments.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Constants* constants = parameter_of(call, i).constants;
        arguments[i] = argument_text(call.arguments[i], constants != nullptr && constants->in_c ? constants : nullptr);
    }
    return fmt::format("{}({})", call.name, fmt::join(arguments, ", "));
}

std::vector<std::string> call_lines(std::span<const DriverCall> calls, std::uint64_t left_out) {
    std::vector<std::string> lines;
    for (const DriverCall& call : calls) {
        const std::string outcome = call.outcome ? to_text(*call.outcome) : "";
        lines.push_back(fmt::format("{};{}{}", to_c(call), outcome.empty() ? "" : " // ", outcome));
    }
    if (left_out != 0) {
        lines.push_back(fmt::format("// and {} more calls", left_out));
    }
    return lines;
}

std::vector<std::pair<std::string, std::string>> explain_arguments(const DriverCall& call) {
    std::vector<std::pair<std::string, std::string>> arguments(call.arguments.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const DriverParameter parameter = parameter_of(call, i);
        arguments[i] = {parameter.name, argument_text(call.arguments[i], parameter.constants)};
    }
    return arguments;
}

} // namespace bufscope
