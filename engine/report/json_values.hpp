// For code that writes JSON of its own. This header is slow to compile.
#pragma once

#include "core/measurement.hpp"

#include <nlohmann/json.hpp>

#include <optional>

namespace bufscope::report {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

template <class Items, class ToJson>
Json json_array_of(const Items& items, const ToJson& item_json) {
    Json list = Json::array();
    for (const auto& item : items) {
        list.push_back(item_json(item));
    }
    return list;
}

/// As a report has them.
Json ability_json(const Ability& ability);
Json device_json(const DeviceInfo& device);
Json point_json(const Measurement& point);

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& json, int indent = -1);

} // namespace bufscope::report
