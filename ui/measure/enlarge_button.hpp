#pragma once

#include <QToolButton>

namespace bufscope::ui {

/// Hides the window's docks while it is down. They come back when its page is left or the window closes, so the
/// layout that the window remembers is never the enlarged one.
class EnlargeButton : public QToolButton {
public:
    explicit EnlargeButton(QWidget* parent = nullptr);

protected:
    void hideEvent(QHideEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void enlarge(bool enlarged);

    QByteArray layout_;
};

} // namespace bufscope::ui
