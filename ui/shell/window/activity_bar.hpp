#pragma once

#include "session/model/session.hpp"

#include <QStatusBar>

namespace bufscope::ui {

/// The status bar: the device in use, and for long work its progress and a way to cancel it.
class ActivityBar : public QStatusBar {
public:
    explicit ActivityBar(Session& session, QWidget* parent = nullptr);
};

} // namespace bufscope::ui
