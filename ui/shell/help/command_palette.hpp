#pragma once

#include <QAction>
#include <QDialog>
#include <QPointer>

class QLineEdit;
class QMenuBar;
class QTreeWidget;

namespace bufscope::ui {

/// Finds any entry of the menus by some of its words, and runs it.
class CommandPalette : public QDialog {
public:
    CommandPalette(const QMenuBar& menus, QWidget* parent);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Entry {
        QPointer<QAction> action;
        QString name, place;
    };

    void gather(const QList<QAction*>& actions, const QString& place);
    void show_matches();
    void run_current();

    std::vector<Entry> entries_;
    QLineEdit* words_;
    QTreeWidget* matches_;
};

} // namespace bufscope::ui
