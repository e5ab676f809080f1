#include "session/kernel/picture_room.hpp"

#include <QAction>
#include <QDockWidget>
#include <QEvent>
#include <QMainWindow>

namespace bufscope::ui {

PictureRoom::PictureRoom(QMainWindow& window)
    : QObject(&window), window_(window), lesson_(window.findChild<QDockWidget*>("Lesson")) {
    window.installEventFilter(this);
    connect(lesson_->toggleViewAction(), &QAction::toggled, this, [this](bool shown) {
        if (shown) {
            give_back();
        }
    });
}

void PictureRoom::take() {
    if (taken() || !lesson_->isHidden()) {
        return;
    }
    for (QDockWidget* dock : window_.findChildren<QDockWidget*>()) {
        if (!dock->isHidden() && !dock->isFloating()) {
            before_.push_back({dock, dock->size(), !dock->visibleRegion().isEmpty()});
        }
    }
    const QWidget* focused = window_.focusWidget();
    for (const Dock& dock : before_) {
        if (!dock.widget->isAncestorOf(focused)) {
            dock.widget->hide();
        } else if (window_.dockWidgetArea(dock.widget) == Qt::BottomDockWidgetArea) {
            window_.resizeDocks({dock.widget}, {std::min(dock.size.height(), window_.height() / 6)}, Qt::Vertical);
        }
    }
}

void PictureRoom::give_back() {
    QList<QDockWidget*> docks;
    QList<int> widths, heights;
    for (const Dock& dock : std::exchange(before_, {})) {
        dock.widget->show();
        if (dock.in_front) {
            docks << dock.widget;
            widths << dock.size.width();
            heights << dock.size.height();
        }
    }
    for (QDockWidget* dock : docks) {
        dock->raise();
    }
    // Qt forgets the size of a side that has been empty.
    window_.resizeDocks(docks, widths, Qt::Horizontal);
    window_.resizeDocks(docks, heights, Qt::Vertical);
}

bool PictureRoom::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Close) {
        give_back();
    }
    return false;
}

} // namespace bufscope::ui
