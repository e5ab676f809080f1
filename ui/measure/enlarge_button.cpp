#include "measure/enlarge_button.hpp"

#include <QDockWidget>
#include <QHideEvent>
#include <QMainWindow>

namespace bufscope::ui {

EnlargeButton::EnlargeButton(QWidget* parent) : QToolButton(parent) {
    setText("Enlarge");
    setToolTip("Hide the docks while this tab is in front (F11)");
    setShortcut(Qt::Key_F11);
    setCheckable(true);
    setAutoRaise(true);
    connect(this, &QToolButton::toggled, this, &EnlargeButton::enlarge);
}

void EnlargeButton::enlarge(bool enlarged) {
    auto* frame = qobject_cast<QMainWindow*>(window());
    if (frame == nullptr) {
        return;
    }
    if (enlarged) {
        layout_ = frame->saveState();
        frame->installEventFilter(this);
        for (QDockWidget* dock : frame->findChildren<QDockWidget*>()) {
            dock->hide();
        }
    } else {
        frame->removeEventFilter(this);
        frame->restoreState(layout_);
    }
}

void EnlargeButton::hideEvent(QHideEvent* event) {
    // A spontaneous event is the window being minimised.
    if (!event->spontaneous()) {
        setChecked(false);
    }
}

bool EnlargeButton::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Close) {
        setChecked(false);
    }
    return false;
}

} // namespace bufscope::ui
