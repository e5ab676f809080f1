#pragma once

#include <QWidget>

class QLabel;
class QListWidget;

namespace bufscope::ui {

/// The built-in lessons, and the way to one's own.
class LessonList : public QWidget {
    Q_OBJECT
public:
    explicit LessonList(QWidget* parent = nullptr);

signals:
    /// A built-in lesson's name, or a file's whole path.
    void chosen(const QString& name);

protected:
    /// The lessons are only parsed when they are first seen, which keeps the window's start quick.
    void showEvent(QShowEvent* event) override;

private:
    QListWidget* list_;
    QLabel* summary_;
};

} // namespace bufscope::ui
