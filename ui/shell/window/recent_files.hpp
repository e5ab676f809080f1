#pragma once

class QMenu;

namespace bufscope::ui {

class Documents;

/// Remembers the files that are opened, and lists those that are still there in a submenu.
void add_recent_files_menu(QMenu& menu, Documents& documents);

} // namespace bufscope::ui
