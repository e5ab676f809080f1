#include "session/timeline/dock_enlarger.hpp"

#include "session/log/log_panel.hpp"
#include "shell/window/shell.hpp"

#include <QDockWidget>
#include <QMainWindow>
#include <QTimer>

namespace bufscope::ui {

DockEnlarger::DockEnlarger(Shell& shell) : QAction("E&nlarge the Timing dock", &shell), shell_(shell) {
    setIconText("Enlarge");
    setToolTip("Give this dock most of the window (Shift+F11)");
    setShortcut(QKeySequence("Shift+F11"));
    setCheckable(true);
    connect(this, &QAction::toggled, this, &DockEnlarger::enlarge);
}

void DockEnlarger::enlarge(bool enlarged) {
    QMainWindow& window = *shell_.window;
    // Otherwise the tallest page, though it is not in front, would keep the dock low.
    shell_.workspace->setMinimumHeight(enlarged ? 9 * window.fontMetrics().height() : 0);
    if (!enlarged) {
        layout_.end();
        return;
    }
    layout_.begin(window);
    for (const char* name : {"Operation", "Properties", "At the cursor"}) {
        window.findChild<QDockWidget*>(name)->hide();
    }
    auto* timing = qobject_cast<QDockWidget*>(shell_.timing->parentWidget());
    auto* log = qobject_cast<QDockWidget*>(shell_.log->parentWidget());
    timing->show();
    // The hidden docks' room is free only once the window has been laid out again.
    QTimer::singleShot(0, this, [&window, timing, log] {
        window.resizeDocks({log, timing}, {window.width() * 38 / 100, window.width() * 62 / 100}, Qt::Horizontal);
        window.resizeDocks({timing}, {window.height() * 54 / 100}, Qt::Vertical);
    });
}

} // namespace bufscope::ui
