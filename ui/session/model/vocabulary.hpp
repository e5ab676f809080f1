// The words that fit a place in a command, for the forms' lists and the console's completion.
#pragma once

#include "language/description.hpp"
#include "language/result.hpp"

#include <QStringList>

#include <array>

namespace bufscope::ui {

struct Prefix {
    const char *name, *usage, *help;
};
/// The words that may come before a command, in the order that they must have there.
inline constexpr std::array prefixes{
    Prefix{"expect-race", "expect-race COMMAND…", "Says that the command's races are meant, so they fail no script."},
    Prefix{"expect-error", "expect-error CODE COMMAND…", "Fails unless the command is refused with that code."},
    Prefix{"unchecked", "unchecked COMMAND…", "Skips Bufscope's rules, to show what the driver itself does."}};

QStringList candidates(const Parameter& parameter, const Catalog& catalog, const Inventory& inventory);

/// A short name that nothing has yet: `wanted` itself, or that with a number. Without `wanted`, a free letter.
QString unused_name(const Inventory& inventory, const QString& wanted = {});

struct Completion {
    qsizetype start = 0; ///< Where the word being completed begins.
    QStringList words;
    const Description* command = nullptr;

    /// What all the words start with.
    QString shared_start() const;
};

/// The ways to finish the last word of `line`.
Completion complete_line(const QString& line, const Catalog& catalog, const Inventory& inventory);

} // namespace bufscope::ui
