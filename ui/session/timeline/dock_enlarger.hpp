#pragma once

#include "common/passing_layout.hpp"

#include <QAction>

namespace bufscope::ui {

class Shell;

/// While it is checked, the Timing dock takes most of the window, with the log and the contents still in view.
class DockEnlarger : public QAction {
    Q_OBJECT
public:
    explicit DockEnlarger(Shell& shell);

private:
    void enlarge(bool enlarged);

    Shell& shell_;
    PassingLayout layout_{[this] { setChecked(false); }};
};

} // namespace bufscope::ui
