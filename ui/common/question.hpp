#pragma once

#include <QWidget>

namespace bufscope::ui {

/// Asks before something is lost. `go_on` is the text of the button that agrees, and Cancel is the default.
bool agrees(const QString& problem, const QString& go_on, QWidget* parent);

enum class Decision { keep, lose, cancel };
/// The same with a button that keeps the work, which is the default.
Decision ask_to_keep(const QString& problem, const QString& keep, const QString& lose, QWidget* parent);

/// Filters are such as "Text (*.txt)". The chosen one's first suffix completes a name that has none. Empty if the user
/// cancels. Without `confirm`, the caller asks before it replaces a file.
QString ask_where_to_save(QWidget* parent, const QString& title, const QString& proposed, const QStringList& filters,
                          bool confirm = true);

} // namespace bufscope::ui
