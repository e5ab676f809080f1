#include "common/theme.hpp"
#include "session/log/log_panel.hpp"
#include "shell/window/shell.hpp"
#include "tools/lessons/lesson_chart.hpp"
#include "tools/lessons/lesson_dock.hpp"
#include "tools/lessons/lesson_panel.hpp"

#include <QFileInfo>
#include <QMainWindow>
#include <QMenu>

namespace bufscope::ui {
namespace {

bool uses_queues(const lessons::Step& step) {
    return std::ranges::any_of(step.actions,
                               [](const lessons::Action& action) { return Op(action.command).queue.has_value(); });
}

/// The tabs follow the lesson: to the bytes of each command, the timeline of queues, and the chart of an experiment.
void follow_lesson(Shell& shell, LessonRun& run, LessonDock& dock) {
    QObject::connect(&run, &LessonRun::command_ran, shell.workspace, &Workspace::show_effect);
    QObject::connect(&run, &LessonRun::changed, &shell, [&shell, &run, &dock] {
        if (run.runner() == nullptr || !run.step().runs()) {
            return;
        }
        const bool queues = uses_queues(run.step());
        dock.prefer_dock(run.step().bench ? "" : queues ? "Timing" : "Log");
        for (int tab = 0; tab < shell.timing->count() && queues; ++tab) {
            if (shell.timing->tabText(tab).startsWith("Timeline")) {
                shell.timing->setCurrentIndex(tab);
            }
        }
        if (!run.step().bench) {
            return;
        }
        // The keyboard stays with the lesson.
        const QPointer<QWidget> focused = shell.window->focusWidget();
        shell.show_page<LessonChart>("measure", "Lesson chart", [&run] { return new LessonChart(run); });
        if (focused) {
            focused->setFocus();
        }
    });
    QObject::connect(&run, &LessonRun::started, &shell, [&shell] {
        shell.workspace->close_page(shell.workspace->indexOf(shell.workspace->findChild<LessonChart*>()));
    });
}

} // namespace

void add_lessons_feature(Shell& shell) {
    auto* run = new LessonRun(*shell.session, *shell.measurements, &shell);
    auto* panel = new LessonPanel(*shell.session, *run);
    auto* dock = new LessonDock(*shell.window);
    dock->setWidget(panel);
    follow_lesson(shell, *run, *dock);
    QObject::connect(&shell, &Shell::lesson_requested, panel, [dock, panel](const QString& path) {
        dock->present();
        path.isEmpty() ? panel->show_list() : panel->open(QFileInfo(path).absoluteFilePath());
    });
    QObject::connect(shell.log, &LogPanel::row_chosen, dock, [dock] { dock->restore_dock("Properties"); });

    QAction* action =
        shell.tools_menu->addAction(line_icon("lesson"), "&Lessons", QKeySequence("Ctrl+Shift+L"), panel, [=] {
            dock->present();
            panel->take_focus();
        });
    shell.add_tool(action, "Lessons", "Learn by predicting and running, step by step");
    QAction* leave = shell.tools_menu->addAction("Cl&ose the lessons", dock, &QWidget::close);
    leave->setEnabled(false);
    QObject::connect(dock->toggleViewAction(), &QAction::toggled, leave, &QAction::setEnabled);
}

} // namespace bufscope::ui
