#pragma once

#include <QDockWidget>

class QMainWindow;

namespace bufscope::ui {

/// A lesson needs the window's whole height. While this dock is open, those that share its side are hidden.
class LessonDock : public QDockWidget {
    Q_OBJECT
public:
    /// For `prefer_dock`: none of the others stays, however wide the window is.
    static constexpr const char* no_room = "none";

    explicit LessonDock(QMainWindow& window);

    void present();
    /// Gives one of the docks at the bottom the room that it needs. In a window that is narrow for its type, it alone
    /// stays, or none for no title.
    void prefer_dock(const QString& title);
    /// Shows a dock that was hidden for the lesson, by its title. One that the user then closes stays closed.
    void restore_dock(const QString& title);

signals:
    void closed();

protected:
    void closeEvent(QCloseEvent* event) override;

private:
    bool is_narrow() const;
    void resize_to_fit();
    void hide_other_docks();
    void show_dock(QDockWidget* dock);

    QMainWindow& window_;
    QString preferred_ = "Log";
};

} // namespace bufscope::ui
