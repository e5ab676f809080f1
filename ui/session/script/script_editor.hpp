#pragma once

#include "common/code_view.hpp"
#include "session/script/model/script_run.hpp"

class QCompleter;
class QStringListModel;

namespace bufscope::ui {

/// A script's text in colour, with each line's result or mistake beside it. Only the lines on screen are looked at.
class ScriptEditor : public CodeView {
    Q_OBJECT
public:
    /// What stands to the right of a line.
    struct Remark {
        QString text;
        std::optional<Failure> failure = std::nullopt;
    };

    ScriptEditor(Session& session, std::string_view text, const std::filesystem::path& folder);

    ScriptDocument& script() { return script_; }
    ScriptRun& run() { return run_; }
    /// With `go_there`, the cursor follows.
    void mark_next_line(bool go_there);
    Remark remark(const QTextBlock& line) const;
    /// The cursor is still on the line that was last edited, so a flaw there is only unfinished.
    bool is_being_typed(const QTextBlock& line) const { return line.blockNumber() == typed_line_; }

signals:
    /// The cursor has left the line that was being typed.
    void line_finished();
    void complained(const QString& message);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

    // In script_editor_input.cpp.
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void insertFromMimeData(const QMimeData* source) override;

private:
    void colour(const QTextBlock& line, const Remark& remark);
    void finish_line();

    // In script_editor_input.cpp.
    QString text_before_cursor() const;
    Inventory known_names() const;
    void complete();
    void replace_word(const QString& word, bool whole);

    Session& session_;
    ScriptDocument script_;
    ScriptRun run_;
    QStringListModel* words_;
    QCompleter* completer_;
    QStringList buffer_names_; ///< As they were at the last completion.
    int typed_line_ = -1;
};

} // namespace bufscope::ui
