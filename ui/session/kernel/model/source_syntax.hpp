// The words of CUDA and OpenCL C, as far as an editor needs them.
#pragma once

#include <bufscope/kernel_facts.hpp>

#include <QStringList>

namespace bufscope::ui {

struct SyntaxSpan {
    /// A `qualifier` says where code runs or memory lies. A `builtin` is an index variable or a barrier, for example.
    enum class Sort { comment, directive, keyword, type, qualifier, builtin, number, text, name, sign };

    Sort sort = Sort::name;
    qsizetype start = 0, length = 0;
};

/// `in_comment` carries a block comment from one line to the next.
std::vector<SyntaxSpan> syntax_spans(QStringView line, Language language, bool& in_comment);

/// Follows #line directives, which the log's copy of a kernel has around each included file.
class LineMap {
public:
    /// The directive stands on line `row` of the text.
    void add(int row, int line, const QString& file);
    /// Where the text has that line; 0 if it has not. An empty `file` is the kernel's own.
    int row_of(std::string_view file, std::uint32_t line) const;
    /// The number that a compiler gives that line of the text; 0 for a directive.
    int line_at(int row) const;

private:
    struct Stretch {
        int first_row, first_line;
        std::string file;
    };

    std::vector<Stretch> stretches_{{1, 1, {}}};
};

struct SourceOutline {
    /// The text without its comments. All else keeps its line and column, so equal code has equal verdicts.
    QString code;
    QStringList entries;
    LineMap lines;
    std::optional<Language> language; ///< Empty if the text has the kernels of neither language, or of both.
    bool closed = true;               ///< Every bracket and comment that opens also closes.
};

SourceOutline outline_source(const QString& source);

} // namespace bufscope::ui
