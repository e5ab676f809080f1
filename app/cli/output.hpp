#pragma once

#include <bufscope/facts.hpp>
#include <nlohmann/json.hpp>

namespace bufscope::cli {

using Json = nlohmann::ordered_json;

/// The version of the JSON that `devices` and `bench` print.
inline constexpr int json_format = 1;

template <class T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& json, int indent = -1);
Json device_json(const DeviceInfo& device);

} // namespace bufscope::cli
