#include "common/labels.hpp"
#include "session/timeline/dock_enlarger.hpp"
#include "session/timeline/timeline_panel.hpp"
#include "shell/window/shell.hpp"
#include "shell/window/timing_tabs.hpp"

#include <QMainWindow>
#include <QMenu>
#include <QStatusBar>

namespace bufscope::ui {

void add_timeline_feature(Shell& shell) {
    auto* enlarge = new DockEnlarger(shell);
    auto* model = new TimelineModel(*shell.session, &shell);
    auto* panel = new TimelinePanel(*model, enlarge);
    shell.timing->insertTab(1, panel, "Timeline");
    shell.export_menu->addAction(panel->export_action());
    shell.view_menu->addSeparator();
    shell.view_menu->addAction(enlarge);
    add_timing_entry(shell, "&Operations chart", {}, shell.timing->widget(0));
    add_timing_entry(shell, "T&imeline", QKeySequence("F8"), panel);
    QObject::connect(&shell, &Shell::log_row_marked, panel, &TimelinePanel::mark_row);
    QObject::connect(&panel->view(), &TimelineView::row_chosen, &shell, &Shell::log_row_requested);
    QObject::connect(model, &TimelineModel::exported, &shell, [&shell](const QString& path, const QString& problem) {
        problem.isEmpty() ? shell.window->statusBar()->showMessage("Saved " + path, 5000)
                          : shell.problems->complain(problem);
    });
}

} // namespace bufscope::ui
