#include "common/passing_layout.hpp"

#include <QEvent>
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

} // namespace bufscope::ui
