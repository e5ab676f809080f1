// Rich text about a check. All that comes from a driver or a user is escaped.
#pragma once

#include "check/check.hpp"
#include "common/theme.hpp"
#include "tools/check/model/check_runs.hpp"

namespace bufscope::ui {

QString finding_html(const check::Finding& finding, const Colours& colours);
/// How the run went, with what it left out. With an area, only what concerns that.
QString device_check_html(const DeviceCheck& device, std::optional<check::Area> area, const Colours& colours);
/// For before the first run.
QString check_introduction_html(const Colours& colours);
/// Ends a sentence about an area's cases. Empty if none are left.
QString cases_left_text(const DeviceCheck& device, const check::Tally& tally);
/// How an area's cases went, and how many are left.
QString tally_text(const DeviceCheck& device, const check::Tally& tally);

/// The finding's script for a worker that already holds `inventory`: on its device, with names that are free, and with
/// what went wrong as a comment under the line where it does.
std::string finding_script(const check::Finding& finding, const std::string& device_id, const Inventory& inventory);

} // namespace bufscope::ui
