// For code that writes JSON of its own. This header is slow to compile.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>

namespace bufscope::report {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& json, int indent = -1);

} // namespace bufscope::report
