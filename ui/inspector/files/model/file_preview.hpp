#pragma once

#include "files/files.hpp"
#include "language/op.hpp"
#include "language/result.hpp"

#include <QStringList>

namespace bufscope::ui {

/// What loading a file with some options would give, from its start alone.
struct FilePreview {
    std::optional<Failure> failure;
    ArrayInfo info;
    QStringList parts; ///< Its arrays or columns.
    QString start;     ///< Its first lines if it is text, or a script under another extension.
    /// The array's first values. A row is a run of the last extent, or a record; a flat array has 8 elements in each.
    std::vector<QStringList> rows;
    QStringList row_labels, column_labels;

    QString summary() const;
};

/// `op` is a `load` of that path. It reads the file, so it is not for the interface thread.
FilePreview preview_file(const std::filesystem::path& path, const Op& op);

/// A valid name that resembles `text`.
QString name_like(const QString& text);

} // namespace bufscope::ui
