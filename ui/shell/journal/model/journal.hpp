#pragma once

#include "session/model/session.hpp"

#include <QDir>
#include <QLockFile>

namespace bufscope::ui {

class Throttle;

/// Keeps the log on disk as a script while it grows, and removes it at an orderly end. Each window has a file of its
/// own, with a lock that tells the others that it is alive.
class Journal : public QObject {
    Q_OBJECT
public:
    Journal(Session& session, const QDir& folder, QObject* parent = nullptr);
    ~Journal() override;

    /// The logs of windows that were killed, newest first.
    QFileInfoList orphans() const;
    /// Moves one to where it is kept but no longer offered, and gives its path.
    QString adopt(const QFileInfo& orphan) const;

signals:
    /// Once, until writing has worked again.
    void failed(const QString& message);

private:
    void write();
    void store(const std::vector<std::string>& lines);

    Session& session_;
    QDir folder_;
    QString path_;
    QLockFile lock_;
    Throttle* soon_;
    std::vector<std::string> written_;
    bool failing_ = false;
};

} // namespace bufscope::ui
