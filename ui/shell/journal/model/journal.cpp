#include "shell/journal/model/journal.hpp"

#include "files/atomic_file.hpp"
#include "language/script.hpp"
#include "session/model/replay.hpp"
#include "session/model/throttle.hpp"

#include <QCoreApplication>
#include <QDateTime>
#include <QElapsedTimer>

#include <fstream>

namespace bufscope::ui {

Journal::Journal(Session& session, const QDir& folder, QObject* parent)
    : QObject(parent), session_(session), folder_(folder),
      path_(folder.absoluteFilePath(QDateTime::currentDateTime().toString("yyyy-MM-dd-HHmmss") +
                                    QString("-%1.bufscope").arg(QCoreApplication::applicationPid()))),
      lock_(path_ + ".lock"), soon_(new Throttle(this, 0, [this] { write(); })) {
    connect(&session, &Session::settled, soon_, &Throttle::request);
    connect(&session, &Session::state_changed, soon_, &Throttle::request);
    connect(&session.replay(), &Replay::ended, soon_, &Throttle::request);
}

Journal::~Journal() {
    QFile::remove(path_);
}

void Journal::write() {
    QElapsedTimer cost;
    cost.start();
    const History& history = session_.replay().history();
    std::vector<std::string> lines = history.is_worth_saving() ? history.script_lines() : std::vector<std::string>();
    try {
        store(lines);
        written_ = std::move(lines);
        failing_ = false;
    } catch (const Error& error) {
        written_.clear();
        if (!std::exchange(failing_, true)) {
            emit failed(error.what());
        }
    }
    // However long the log, this takes a twentieth of the window's time at most.
    soon_->setInterval(static_cast<int>(20 * cost.elapsed()));
}

void Journal::store(const std::vector<std::string>& lines) {
    if (lines.empty()) {
        QFile::remove(path_);
        return;
    }
    if (const auto [old, fresh] = std::ranges::mismatch(written_, lines); !written_.empty() && old == written_.end()) {
        std::ofstream file(path_.toStdString(), std::ios::app);
        std::for_each(fresh, lines.end(), [&](const std::string& line) { file << line << '\n'; });
        if (file.flush()) {
            return;
        }
    }
    if (!lock_.isLocked() && folder_.mkpath(".")) {
        lock_.tryLock();
    }
    files::write_text(path_.toStdString(), script_text(lines));
}

QFileInfoList Journal::orphans() const {
    QFileInfoList found = folder_.entryInfoList({"*.bufscope"}, QDir::Files, QDir::Time);
    found.removeIf([](const QFileInfo& file) {
        QLockFile lock(file.absoluteFilePath() + ".lock");
        lock.setStaleLockTime(0); // Only its owner's end makes it stale, however old it is.
        return !lock.tryLock();
    });
    return found;
}

QString Journal::adopt(const QFileInfo& orphan) const {
    const QString kept = folder_.absoluteFilePath("recovered/" + orphan.fileName());
    return folder_.mkpath("recovered") && QFile::rename(orphan.absoluteFilePath(), kept) ? kept
                                                                                         : orphan.absoluteFilePath();
}

} // namespace bufscope::ui
