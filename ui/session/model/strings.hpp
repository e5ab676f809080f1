#pragma once

#include "language/result.hpp"

#include <QString>
#include <QStringList>

#include <string>
#include <string_view>
#include <vector>

namespace bufscope::ui {

QString to_qt(std::string_view text);
QStringList to_qt(const std::vector<std::string>& texts);

/// At most `limit` characters, ending in "…" if some were cut. A command line may be megabytes long.
QString shortened(std::string_view text, std::size_t limit = 300);
/// A tooltip that shows `text` literally. Qt would take anything that resembles a tag for markup.
QString plain_tooltip(const QString& text);
/// "1,048,576"
QString grouped(std::uint64_t number);
/// Those between two digits stay, so that "3 17" is refused rather than read as 317.
QString without_blanks(QString text);
QString capitalised(QString text);
/// "code: message"
QString failure_text(const Failure& failure);
QString failure_text(const Error& error);

} // namespace bufscope::ui
