#include "shell/window/shell.hpp"

#include "session/model/strings.hpp"

#include <QAction>
#include <QToolBar>

namespace bufscope::ui {

void Shell::add_tool(QAction* action, const QString& text, const QString& help) const {
    action->setIconText(text);
    action->setToolTip(plain_tooltip(help + " (" + action->shortcut().toString(QKeySequence::NativeText) + ")"));
    toolbar->addAction(action);
}

QAction* Shell::needs_worker(QAction* action) const {
    action->setEnabled(session->ready());
    connect(session, &Session::state_changed, action, [this, action] { action->setEnabled(session->ready()); });
    return action;
}

} // namespace bufscope::ui
