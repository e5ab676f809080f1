#pragma once

#include "check/check.hpp"

namespace bufscope::ui {

/// The finding's script for a worker that already holds `inventory`: on its device, with names that are free, and with
/// what went wrong as a comment under the line where it does.
std::string finding_script(const check::Finding& finding, const std::string& device_id, const Inventory& inventory);

} // namespace bufscope::ui
