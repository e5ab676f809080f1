#include "session/model/strings.hpp"

#include <QLocale>
#include <QRegularExpression>

namespace bufscope::ui {

QString to_qt(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

QStringList to_qt(const std::vector<std::string>& texts) {
    QStringList list;
    for (const std::string& text : texts) {
        list.push_back(to_qt(text));
    }
    return list;
}

QString shortened(std::string_view text, std::size_t limit) {
    constexpr std::size_t max_bytes_per_character = 4;
    const QString start = to_qt(text.substr(0, (limit + 1) * max_bytes_per_character));
    const auto length = static_cast<qsizetype>(limit);
    return start.size() > length ? start.left(length) + "…" : start;
}

QString plain_tooltip(const QString& text) {
    if (text.isEmpty()) {
        return {};
    }
    const QString style = text.size() < 80 ? "pre" : "pre-wrap";
    return "<p style='white-space:" + style + "'>" + text.toHtmlEscaped() + "</p>";
}

QString grouped(std::uint64_t number) {
    return QLocale(QLocale::English).toString(qulonglong{number});
}

QString without_blanks(QString text) {
    static const QRegularExpression blank(R"((?<![\d ]) +| +(?![\d ]))");
    return text.remove(blank);
}

QString capitalised(QString text) {
    if (!text.isEmpty()) {
        text[0] = text[0].toUpper();
    }
    return text;
}

QString failure_text(const Failure& failure) {
    return to_qt(to_string(failure.code)) + ": " + to_qt(failure.message);
}

QString failure_text(const Error& error) {
    return failure_text(Failure{error.code(), error.what()});
}

} // namespace bufscope::ui
