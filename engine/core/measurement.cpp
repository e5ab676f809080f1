#include "core/measurement.hpp"

#include "core/text.hpp"

#include <algorithm>

namespace bufscope {

bool BenchRequest::wants_series(std::string_view name) const {
    const std::string lower = to_lower(name);
    return series.empty() || std::ranges::any_of(series, [&](const std::string& part) {
               return lower.find(to_lower(trim(part))) != std::string::npos;
           });
}

} // namespace bufscope
