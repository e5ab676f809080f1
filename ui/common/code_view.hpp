#pragma once

#include <QPlainTextEdit>

namespace bufscope::ui {

/// Text in a fixed font with line numbers, one of which can be marked.
class CodeView : public QPlainTextEdit {
public:
    explicit CodeView(QWidget* parent = nullptr);

    /// Dims the rest of a line from this marker on.
    void dim_comments(const QString& marker);
    /// Lines count from 1; 0 marks none. With `go_there`, the cursor moves to the line.
    void mark_line(int line, bool failed, bool go_there = true);
    int marked_line() const { return marked_line_; }

protected:
    /// What the gutter shows beside a line; 0 for nothing.
    virtual int number_of(int line) const { return line; }
    /// Keeps so many pixels free at the right of the text.
    void set_right_margin(int width);
    void keyPressEvent(QKeyEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void place_gutter();
    void paint_gutter();

    QWidget* gutter_;
    int right_margin_ = 0;
    int marked_line_ = 0;
    bool failed_ = false;
};

} // namespace bufscope::ui
