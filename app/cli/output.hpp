#pragma once

#include "report/json_values.hpp"

#include <bufscope/facts.hpp>

namespace bufscope::cli {

using report::Json;
using report::json_text;
using report::or_null;

} // namespace bufscope::cli
