#include "common/theme.hpp"
#include "shell/window/shell.hpp"

#include <QApplication>
#include <QKeyEvent>
#include <QMainWindow>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

namespace bufscope::ui {
namespace {

/// Lies over its parent's edge. The style's own mark is faint on a dark palette, and an empty list has none.
class FocusRing : public QWidget {
public:
    explicit FocusRing(QWidget* focused) : QWidget(focused) {
        setObjectName("focus_ring");
        setAttribute(Qt::WA_TransparentForMouseEvents);
        focused->installEventFilter(this);
        cover_edge();
        show();
    }

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() == QEvent::Resize) {
            cover_edge();
        }
        return false;
    }

    void paintEvent(QPaintEvent* /*event*/) override { QPainter(this).fillRect(rect(), Colours(palette()).accent); }

private:
    void cover_edge() {
        setGeometry(parentWidget()->rect());
        setMask(QRegion(rect()) - QRegion(rect().adjusted(1, 1, -1, -1)));
    }
};

bool needs_focus_ring(const QWidget& widget) {
    static constexpr std::array classes{"QPushButton", "QToolButton",         "QCheckBox",          "QRadioButton",
                                        "QComboBox",   "QAbstractScrollArea", "bufscope::ui::Chart"};
    // Qt sets the attribute once the Tab key has been used.
    return widget.window()->testAttribute(Qt::WA_KeyboardFocusChange) && widget.window()->windowType() != Qt::Popup &&
           std::ranges::any_of(classes, [&](const char* name) { return widget.inherits(name); });
}

class KeyboardManners : public QObject {
public:
    explicit KeyboardManners(QMainWindow* window) : QObject(window) {
        connect(qApp, &QApplication::focusChanged, this, [this](QWidget* /*left*/, QWidget* focused) {
            // The focus also moves while a widget deletes its children.
            if (ring_) {
                ring_->hide();
                ring_->deleteLater();
            }
            ring_ = focused != nullptr && needs_focus_ring(*focused) ? new FocusRing(focused) : nullptr;
            if (qobject_cast<QPushButton*>(focused) != nullptr || qobject_cast<QToolButton*>(focused) != nullptr) {
                focused->installEventFilter(this);
            }
        });
    }

protected:
    /// Outside dialogs, Qt's buttons take only Space.
    bool eventFilter(QObject* watched, QEvent* event) override {
        if (event->type() != QEvent::KeyPress) {
            return false;
        }
        const auto* key = static_cast<QKeyEvent*>(event);
        if ((key->key() != Qt::Key_Return && key->key() != Qt::Key_Enter) || key->isAutoRepeat()) {
            return false;
        }
        if (auto* tool = qobject_cast<QToolButton*>(watched);
            tool != nullptr && tool->popupMode() == QToolButton::InstantPopup) {
            tool->showMenu();
        } else {
            static_cast<QAbstractButton*>(watched)->click();
        }
        return true;
    }

private:
    QPointer<QWidget> ring_;
};

} // namespace

void add_keyboard_feature(Shell& shell) {
    new KeyboardManners(shell.window);
}

} // namespace bufscope::ui
