#pragma once

#include <bufscope/error.hpp>
#include <fmt/core.h>

#include <optional>

namespace bufscope {

template <class... Arguments>
[[noreturn]] void refuse(ErrorCode code, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    throw Error(code, fmt::format(format, std::forward<Arguments>(arguments)...));
}

std::optional<ErrorCode> parse_error_code(std::string_view text);

} // namespace bufscope
