#pragma once

#include "commands/op.hpp"
#include "commands/result.hpp"
#include "files/files.hpp"

#include <QStringList>

namespace bufscope::ui {

/// What loading a file with some options would give, from its start alone.
struct Glance {
    std::optional<Failure> failure;
    ArrayInfo info;
    QStringList parts; ///< Its arrays or columns.
    QString start;     ///< Its first lines if it is text, or a script under another extension.
    /// The array's first values. A row is a run of the last extent, or a record; a flat array has 8 elements in each.
    std::vector<QStringList> rows;
    QStringList row_labels, column_labels;

    QString summary() const;
};

/// Reads the file, so it is not for the interface thread.
Glance glance_at(Command command);

/// A valid name that resembles `text`.
QString name_like(const QString& text);

} // namespace bufscope::ui
