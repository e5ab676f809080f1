#pragma once

#include "session/model/session.hpp"

#include <QWidget>

namespace bufscope::ui {

/// Calls `start` once another process can open these devices, unless the user declines. A card in exclusive mode that
/// the session has used is free only while `start`'s argument is kept. Throws if the session is busy with such a card.
void when_devices_are_free(Session& session, const std::vector<std::string>& device_ids, QWidget* page,
                           const std::function<void(Session::Suspension)>& start);

} // namespace bufscope::ui
