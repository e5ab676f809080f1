// The words that fit a place in a command, for the forms' lists and the console's completion.
#pragma once

#include "commands/description.hpp"
#include "commands/result.hpp"

#include <QStringList>

namespace bufscope::ui {

QStringList candidates(const Description& command, const Parameter& parameter, const Catalog& catalog,
                       const Inventory& inventory);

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
