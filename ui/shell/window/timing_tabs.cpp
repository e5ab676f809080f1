#include "shell/window/timing_tabs.hpp"

#include "shell/window/main_window.hpp"
#include "shell/window/shell.hpp"

#include <QMenu>

namespace bufscope::ui {

void add_timing_entry(Shell& shell, const QString& text, const QKeySequence& keys, QWidget* tab) {
    shell.view_menu->addAction(text, keys, tab, [&shell, tab] {
        bring_forward(shell.timing);
        shell.timing->setCurrentWidget(tab);
        tab->window()->setAttribute(Qt::WA_KeyboardFocusChange);
        tab->setFocus(Qt::ShortcutFocusReason);
    });
}

} // namespace bufscope::ui
