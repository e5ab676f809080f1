#pragma once

#include "log/console.hpp"

class QTableView;

namespace bufscope::ui {

class LogPanel : public QWidget {
    Q_OBJECT
public:
    explicit LogPanel(Session& session, QWidget* parent = nullptr);

    Console* console() const { return console_; }
    /// Selects a row without emitting `row_chosen`.
    void select_row(int row);
    /// The lowest selected row, or -1.
    int selected_row() const;

signals:
    void row_chosen(int row);

private:
    void add_actions();
    void fit_columns();

    Session& session_;
    QTableView* table_;
    Console* console_;
    bool selecting_ = false;
};

} // namespace bufscope::ui
