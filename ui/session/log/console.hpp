#pragma once

#include "session/model/session.hpp"

#include <QLineEdit>

class QCompleter;
class QStringListModel;

namespace bufscope::ui {

/// A line to type commands on, with history on Up and Down and completion on Tab.
class Console : public QLineEdit {
    Q_OBJECT
public:
    explicit Console(Session& session, QWidget* parent = nullptr);

    void submit();

signals:
    void informed(const QString& text);
    void complained(const QString& text);
    void reference_requested();
    void ran(const bufscope::Command& command, const bufscope::Result& result);

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void explain(const QString& op);
    void remember(const QString& line);
    void recall(int step);
    void complete();
    void replace_word(const QString& word, bool whole);

    Session& session_;
    QStringList history_;
    qsizetype recalled_ = 0;
    QString draft_;
    QStringListModel* words_;
    QCompleter* completer_;
};

} // namespace bufscope::ui
