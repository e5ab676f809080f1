#pragma once

#include <QKeySequence>

class QWidget;

namespace bufscope::ui {

class Shell;

/// Adds an entry to the View menu that shows a tab of the Timing dock and gives it the keyboard.
void add_timing_entry(Shell& shell, const QString& text, const QKeySequence& keys, QWidget* tab);

} // namespace bufscope::ui
