#include "tools/lessons/lesson_dock.hpp"

#include <QCloseEvent>
#include <QMainWindow>
#include <QSettings>
#include <QTimer>

namespace bufscope::ui {
namespace {

/// A setting, because the arrangement of the docks is remembered with the lesson in it.
constexpr const char* docks_put_away = "lessons/docks_put_away";

} // namespace

LessonDock::LessonDock(QMainWindow& window) : QDockWidget("Lesson", &window), window_(window) {
    setObjectName("Lesson");
    window.addDockWidget(Qt::RightDockWidgetArea, this);
    hide();
}

void LessonDock::present() {
    if (isHidden()) {
        QSettings().remove(docks_put_away);
        show();
        take_side();
    }
    raise();
}

void LessonDock::favour(const QString& title) {
    if (std::exchange(favoured_, title) == title) {
        return;
    }
    if (is_narrow()) {
        make_room();
    }
    if (auto* timing = window_.findChild<QDockWidget*>("Timing"); title == "Timing" && !is_narrow()) {
        window_.resizeDocks({timing}, {std::max(timing->width(), window_.width() * 2 / 5)}, Qt::Horizontal);
        window_.resizeDocks({timing}, {std::max(timing->height(), window_.height() * 2 / 5)}, Qt::Vertical);
    }
}

bool LessonDock::is_narrow() const {
    return window_.width() < 75 * fontMetrics().height();
}

void LessonDock::take_side() {
    make_room();
    if (!isHidden()) {
        window_.resizeDocks({this}, {std::min(29 * fontMetrics().height(), window_.width() * 45 / 100)},
                            Qt::Horizontal);
    }
}

void LessonDock::make_room() {
    if (isHidden() || isFloating()) {
        return;
    }
    QStringList names = QSettings().value(docks_put_away).toStringList();
    for (QDockWidget* dock : window_.findChildren<QDockWidget*>()) {
        const Qt::DockWidgetArea area = window_.dockWidgetArea(dock);
        const QString name = dock->objectName();
        if (dock == this || dock->isFloating()) {
            continue;
        }
        if (area != window_.dockWidgetArea(this) && (!is_narrow() || name == favoured_)) {
            if (names.removeAll(name) > 0) {
                bring_back(dock);
            }
        } else if (!dock->isHidden()) {
            names << name;
            dock->hide();
        }
    }
    QSettings().setValue(docks_put_away, names);
}

void LessonDock::bring_back(QDockWidget* dock) {
    dock->show();
    // Qt forgets the width of a side that has been empty, and the lesson's own is more than a form needs.
    if (const Qt::DockWidgetArea area = window_.dockWidgetArea(dock); area != Qt::BottomDockWidgetArea) {
        const int width = (area == Qt::LeftDockWidgetArea ? 16 : 21) * fontMetrics().height();
        window_.resizeDocks({dock}, {std::min(width, window_.width() / 4)}, Qt::Horizontal);
    }
}

void LessonDock::give_back(const QString& title) {
    QStringList names = QSettings().value(docks_put_away).toStringList();
    auto* dock = window_.findChild<QDockWidget*>(title);
    if (!isHidden() && names.removeAll(title) > 0 && dock != nullptr) {
        QSettings().setValue(docks_put_away, names);
        dock->show();
        window_.resizeDocks({dock, this}, {window_.height() / 3, window_.height() * 2 / 3}, Qt::Vertical);
    }
}

void LessonDock::closeEvent(QCloseEvent* event) {
    QDockWidget::closeEvent(event);
    hide();
    const QStringList names = QSettings().value(docks_put_away).toStringList();
    QSettings().remove(docks_put_away);
    for (QDockWidget* dock : window_.findChildren<QDockWidget*>()) {
        if (names.contains(dock->objectName())) {
            bring_back(dock);
        }
    }
    if (auto* properties = window_.findChild<QDockWidget*>("Properties")) {
        properties->raise();
        if (auto* form = window_.findChild<QDockWidget*>("Operation"); names.contains("Operation")) {
            window_.resizeDocks({form, properties}, {window_.height() * 48 / 100, window_.height() * 40 / 100},
                                Qt::Vertical);
        }
    }
}

void LessonDock::changeEvent(QEvent* event) {
    QDockWidget::changeEvent(event);
    if (event->type() == QEvent::FontChange) {
        QTimer::singleShot(0, this, &LessonDock::take_side);
    }
}

} // namespace bufscope::ui
