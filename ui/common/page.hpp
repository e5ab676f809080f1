#pragma once

#include <QWidget>

namespace bufscope::ui {

/// A tab in the middle of the window.
class Page : public QWidget {
    Q_OBJECT
public:
    using QWidget::QWidget;

    /// Does what Ctrl+Return means here. False leaves the key to the operation form.
    virtual bool run() { return false; }
    /// Whether closing the page would lose something that the user typed.
    virtual bool has_unsaved_work() const { return false; }
};

} // namespace bufscope::ui
