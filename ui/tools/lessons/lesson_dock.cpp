#include "tools/lessons/lesson_dock.hpp"

#include "common/widgets.hpp"

#include <QCloseEvent>
#include <QMainWindow>
#include <QSettings>
#include <QTimer>

namespace bufscope::ui {
namespace {

/// A setting, because the arrangement of the docks is remembered with the lesson in it.
constexpr const char* hidden_docks_key = "lessons/docks_put_away";

} // namespace

LessonDock::LessonDock(QMainWindow& window) : QDockWidget("Lesson", &window), window_(window) {
    setObjectName("Lesson");
    window.addDockWidget(Qt::RightDockWidgetArea, this);
    hide();
    on_events(this, {QEvent::FontChange}, [this] { QTimer::singleShot(0, this, &LessonDock::resize_to_fit); });
}

void LessonDock::present() {
    if (isHidden()) {
        QSettings().remove(hidden_docks_key);
        show();
        resize_to_fit();
    }
    raise();
}

void LessonDock::prefer_dock(const QString& title) {
    const QString before = std::exchange(preferred_, title);
    if (before == title) {
        return;
    }
    if (before == no_room || title == no_room) {
        resize_to_fit();
    } else if (is_narrow()) {
        hide_other_docks();
    }
    if (auto* timing = window_.findChild<QDockWidget*>("Timing"); title == "Timing" && !is_narrow()) {
        window_.resizeDocks({timing}, {std::max(timing->width(), window_.width() * 2 / 5)}, Qt::Horizontal);
        window_.resizeDocks({timing}, {std::max(timing->height(), window_.height() * 2 / 5)}, Qt::Vertical);
    }
}

bool LessonDock::is_narrow() const {
    return window_.width() < 75 * fontMetrics().height();
}

void LessonDock::resize_to_fit() {
    hide_other_docks();
    if (!isHidden()) {
        const int lines = preferred_ == no_room ? 33 : 29; // A kernel's lines should not wrap.
        window_.resizeDocks({this}, {std::min(lines * fontMetrics().height(), window_.width() * 45 / 100)},
                            Qt::Horizontal);
    }
}

void LessonDock::hide_other_docks() {
    if (isHidden() || isFloating()) {
        return;
    }
    QStringList names = QSettings().value(hidden_docks_key).toStringList();
    for (QDockWidget* dock : window_.findChildren<QDockWidget*>()) {
        const Qt::DockWidgetArea area = window_.dockWidgetArea(dock);
        const QString name = dock->objectName();
        if (dock == this || dock->isFloating()) {
            continue;
        }
        if (area != window_.dockWidgetArea(this) && ((!is_narrow() && preferred_ != no_room) || name == preferred_)) {
            if (names.removeAll(name) > 0) {
                show_dock(dock);
            }
        } else if (!dock->isHidden()) {
            names << name;
            dock->hide();
        }
    }
    QSettings().setValue(hidden_docks_key, names);
}

void LessonDock::show_dock(QDockWidget* dock) {
    dock->show();
    // Qt forgets the width of a side that has been empty, and the lesson's own is more than a form needs.
    if (const Qt::DockWidgetArea area = window_.dockWidgetArea(dock); area != Qt::BottomDockWidgetArea) {
        const int width = (area == Qt::LeftDockWidgetArea ? 16 : 21) * fontMetrics().height();
        window_.resizeDocks({dock}, {std::min(width, window_.width() / 4)}, Qt::Horizontal);
    }
}

void LessonDock::restore_dock(const QString& title) {
    QStringList names = QSettings().value(hidden_docks_key).toStringList();
    auto* dock = window_.findChild<QDockWidget*>(title);
    if (!isHidden() && names.removeAll(title) > 0 && dock != nullptr) {
        QSettings().setValue(hidden_docks_key, names);
        dock->show();
        window_.resizeDocks({dock, this}, {window_.height() / 3, window_.height() * 2 / 3}, Qt::Vertical);
    }
}

void LessonDock::closeEvent(QCloseEvent* event) {
    QDockWidget::closeEvent(event);
    hide();
    emit closed();
    const QStringList names = QSettings().value(hidden_docks_key).toStringList();
    QSettings().remove(hidden_docks_key);
    for (QDockWidget* dock : window_.findChildren<QDockWidget*>()) {
        if (names.contains(dock->objectName())) {
            show_dock(dock);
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

} // namespace bufscope::ui
