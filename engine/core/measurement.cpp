#include "core/measurement.hpp"

#include "core/text.hpp"

#include <algorithm>

namespace bufscope {

bool series_contains(std::string_view series, std::string_view word) {
    return to_lower(series).find(to_lower(trim(word))) != std::string::npos;
}

bool BenchRequest::wants_series(std::string_view name) const {
    return series.empty() ||
           std::ranges::any_of(series, [&](const std::string& word) { return series_contains(name, word); });
}

} // namespace bufscope
