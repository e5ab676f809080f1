#pragma once

#include <QTemporaryDir>

#include <optional>

namespace bufscope::ui {

/// The example scripts that are compiled into the program.
class Examples {
public:
    Examples();

    QStringList names() const;
    /// A real file, beside the kernels that it may name. It lasts as long as this object.
    QString path(const QString& name);

private:
    std::optional<QTemporaryDir> folder_;
};

} // namespace bufscope::ui
