#include "tools/measure/enlarge_button.hpp"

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
        layout_.begin(*frame);
        for (QDockWidget* dock : frame->findChildren<QDockWidget*>()) {
            dock->hide();
        }
    } else {
        layout_.end();
    }
}

void EnlargeButton::hideEvent(QHideEvent* event) {
    // A spontaneous event is the window being minimised.
    if (!event->spontaneous()) {
        setChecked(false);
    }
}

} // namespace bufscope::ui
