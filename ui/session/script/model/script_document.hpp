#pragma once

#include "session/script/model/script_file.hpp"

#include <QTextBlock>
#include <QTimer>

#include <map>

namespace bufscope::ui {

/// A script in an editor's document. Lines are read only when they are wanted, so that its length costs little.
class ScriptDocument : public QObject {
    Q_OBJECT
public:
    /// Laying out a longer line would stall the window.
    static constexpr qsizetype max_editable_line = 20000;

    /// Neither, for a blank line, a comment or the version line.
    struct Reading {
        std::optional<Command> command;
        std::optional<Failure> flaw;
    };

    ScriptDocument(QTextDocument& document, std::string_view text, std::filesystem::path folder);

    QTextDocument& document() const { return document_; }
    /// With the line ends that it came with.
    std::string text() const;
    /// Where its relative paths start.
    const std::filesystem::path& folder() const { return folder_; }
    void set_folder(std::filesystem::path folder) { folder_ = std::move(folder); }
    /// Set if a line cannot be shown as it is. It still runs as it is, but the document must not be changed.
    const QString& why_read_only() const { return why_read_only_; }

    Reading read(const QTextBlock& line) const;
    /// The first line from this one on that has a command or a flaw; an invalid one if none has.
    QTextBlock skip_blanks(QTextBlock line) const;
    /// Invalid if there is none, as far as the search has come.
    QTextBlock first_flaw() const { return document_.findBlockByNumber(first_flaw_); }

signals:
    /// The search for the first flaw has ended.
    void checked();

private:
    std::string line_text(const QTextBlock& line) const;
    bool is_version_line(const QTextBlock& line) const;
    void note_edit(int position, int added);
    void check_some();

    QTextDocument& document_;
    std::filesystem::path folder_;
    std::string_view line_end_ = "\n";
    std::map<int, std::string> unshown_lines_;
    QString why_read_only_;
    QTimer checker_;
    int sound_lines_ = 0;
    int first_flaw_ = -1;
};

} // namespace bufscope::ui
