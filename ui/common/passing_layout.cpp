#include "common/passing_layout.hpp"

#include <QDockWidget>
#include <QEvent>
#include <QHideEvent>
#include <QMainWindow>

namespace bufscope::ui {

void PassingLayout::begin(QMainWindow& window) {
    static QPointer<PassingLayout> latest;
    if (latest && latest->window_ == &window) {
        latest->switch_off_();
    }
    latest = this;
    window_ = &window;
    layout_ = window.saveState();
    window.installEventFilter(this);
}

void PassingLayout::end() {
    if (QMainWindow* window = std::exchange(window_, nullptr)) {
        window->removeEventFilter(this);
        window->restoreState(layout_);
    }
}

bool PassingLayout::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Close) {
        switch_off_();
    }
    return false;
}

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
