#pragma once

#include <QObject>
#include <QSize>

class QDockWidget;
class QMainWindow;

namespace bufscope::ui {

/// Puts the docks away while a kernel's picture is in front. The one that has the focus stays, and the user may open
/// any. A lesson arranges the docks itself.
class PictureRoom : public QObject {
public:
    explicit PictureRoom(QMainWindow& window);

    void take();
    void give_back();
    bool taken() const { return !before_.empty(); }

protected:
    /// The window must not remember this arrangement.
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Dock {
        QDockWidget* widget;
        QSize size;
        bool in_front; ///< Of those that share its place.
    };

    QMainWindow& window_;
    QDockWidget* lesson_;
    std::vector<Dock> before_;
};

} // namespace bufscope::ui
