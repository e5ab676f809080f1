#pragma once

#include "common/passing_layout.hpp"

#include <QToolButton>

namespace bufscope::ui {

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
