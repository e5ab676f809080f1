#include "help/help_plug.hpp"

#include "help/command_palette.hpp"
#include "window/shell.hpp"

#include <QMainWindow>
#include <QMenu>

namespace bufscope::ui {

void plug_in_help(Shell& shell) {
    auto* palette = new QAction("Command &palette…", &shell);
    palette->setObjectName("command_palette");
    palette->setShortcut(QKeySequence("Ctrl+Shift+P"));
    QObject::connect(palette, &QAction::triggered, &shell,
                     [&shell] { (new CommandPalette(*shell.window->menuBar(), shell.window))->show(); });
    shell.view_menu->insertAction(shell.view_menu->actions().value(0), palette);
}

} // namespace bufscope::ui
