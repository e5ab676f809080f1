#pragma once

#include <QAction>

namespace bufscope::ui {

class Shell;

/// While it is checked, the Timing dock takes most of the window, with the log and the contents still in view. The
/// layout that the window remembers is never the enlarged one.
class DockEnlarger : public QAction {
    Q_OBJECT
public:
    explicit DockEnlarger(Shell& shell);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void enlarge(bool enlarged);

    Shell& shell_;
    QByteArray layout_;
};

} // namespace bufscope::ui
