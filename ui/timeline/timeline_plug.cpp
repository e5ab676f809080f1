#include "common/labels.hpp"
#include "timeline/dock_enlarger.hpp"
#include "timeline/timeline_panel.hpp"
#include "window/main_window.hpp"
#include "window/shell.hpp"

#include <QMenu>
#include <QStatusBar>

namespace bufscope::ui {

void plug_in_timeline(Shell& shell) {
    auto* enlarge = new DockEnlarger(shell);
    auto* model = new TimelineModel(*shell.session, &shell);
    auto* panel = new TimelinePanel(*model, enlarge);
    shell.timing->insertTab(1, panel, "Timeline");
    shell.export_menu->addAction(panel->export_action());
    shell.view_menu->addSeparator();
    shell.view_menu->addAction(enlarge);
    shell.view_menu->addAction("T&imeline", QKeySequence("F8"), panel, [&shell, panel] {
        bring_forward(shell.timing);
        shell.timing->setCurrentWidget(panel);
        panel->setFocus(Qt::ShortcutFocusReason);
    });
    QObject::connect(&shell, &Shell::log_row_marked, panel, &TimelinePanel::mark_row);
    QObject::connect(&panel->view(), &TimelineView::row_chosen, &shell, &Shell::log_row_requested);
    QObject::connect(model, &TimelineModel::exported, &shell, [&shell](const QString& path, const QString& problem) {
        problem.isEmpty() ? shell.window->statusBar()->showMessage("Saved " + path, 5000)
                          : shell.problems->complain(problem);
    });
}

} // namespace bufscope::ui
