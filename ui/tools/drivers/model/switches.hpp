// Which drivers the user has switched off in the window. The settings remember them.
#pragma once

#include "client/discovery.hpp"

namespace bufscope::ui {

void add_remembered_switches(WorkerSettings& settings);
/// Neither these settings nor the remembered switches have it off.
bool is_switched_on(const WorkerSettings& settings, const Driver& driver);
/// Remembers the choice, and gives the settings with it.
WorkerSettings switch_driver(WorkerSettings settings, const Driver& driver, bool on);

} // namespace bufscope::ui
