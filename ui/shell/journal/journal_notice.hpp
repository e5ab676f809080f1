#pragma once

#include <QDir>

class QMainWindow;

namespace bufscope::ui {

/// From now on the window's log is kept in this folder, and the logs that killed windows left there are offered back.
void keep_journal(QMainWindow& window, const QDir& folder);

} // namespace bufscope::ui
