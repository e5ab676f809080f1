#pragma once

#include "language/command.hpp"

#include <QString>

class QWidget;

namespace bufscope::ui {

/// Empty if the user cancels. A name without an extension gets that of the chosen format.
QString choose_save_path(QWidget* window, const QString& title, const QString& proposed_path);

/// The `save`, with overwrite=yes only if the file exists and the user agrees. Empty if they refuse.
std::optional<Command> confirmed_save(QWidget* window, const std::string& range, const QString& path);

} // namespace bufscope::ui
