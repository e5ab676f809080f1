#pragma once

#include <QPointer>
#include <QToolButton>

#include <functional>

class QMainWindow;

namespace bufscope::ui {

/// Keeps the docks' arrangement while another lasts. There is one such at a time, and the window never remembers it.
class PassingLayout : public QObject {
public:
    /// `switch_off` must lead to `end`. It is called when another begins, or the window closes.
    explicit PassingLayout(std::function<void()> switch_off) : switch_off_(std::move(switch_off)) {}

    void begin(QMainWindow& window);
    void end();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    std::function<void()> switch_off_;
    QMainWindow* window_ = nullptr;
    QByteArray layout_;
};

/// Hides the window's docks while it is down. They come back when its page is left.
class EnlargeButton : public QToolButton {
public:
    explicit EnlargeButton(QWidget* parent = nullptr);

protected:
    void hideEvent(QHideEvent* event) override;

private:
    void enlarge(bool enlarged);

    PassingLayout layout_{[this] { setChecked(false); }};
};

} // namespace bufscope::ui
