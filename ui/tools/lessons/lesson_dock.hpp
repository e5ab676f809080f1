#pragma once

#include <QDockWidget>

class QMainWindow;

namespace bufscope::ui {

/// A lesson needs the window's whole height. While this dock is open, those that share its side are put away.
class LessonDock : public QDockWidget {
    Q_OBJECT
public:
    explicit LessonDock(QMainWindow& window);

    void present();
    /// Gives one of the docks at the bottom the room that it needs. In a window that is narrow for its type, it alone
    /// stays, or none for no title.
    void favour(const QString& title);
    /// Brings back a dock that was put away, by its title. One that the user then closes stays closed.
    void give_back(const QString& title);

protected:
    void closeEvent(QCloseEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    bool is_narrow() const;
    void take_side();
    void make_room();
    void bring_back(QDockWidget* dock);

    QMainWindow& window_;
    QString favoured_ = "Log";
};

} // namespace bufscope::ui
