#pragma once

#include "session/model/session.hpp"

#include <QTimer>

namespace bufscope::ui {

/// Runs a list of commands one after another, and stops at the first failure.
class Sequence : public QObject {
    Q_OBJECT
public:
    explicit Sequence(Session& session, QObject* parent = nullptr);

    void load(std::vector<Command> commands);
    /// Runs the rest, waiting for `pause` between commands.
    void run(std::chrono::milliseconds pause = {});
    /// Stops after the present command.
    void stop();

    bool running() const { return waiting_ || timer_.isActive(); }
    /// The command that is running, that failed, or that comes next.
    std::size_t position() const { return next_; }
    std::size_t size() const { return commands_.size(); }

signals:
    /// It is no longer running: at the end, when told to stop, or with a failure.
    void stopped(const std::optional<bufscope::Failure>& failure);

private:
    void send_next();
    void take(const Result& result);

    Session& session_;
    std::vector<Command> commands_;
    std::size_t next_ = 0;
    bool waiting_ = false;
    bool carry_on_ = false;
    QTimer timer_;
};

} // namespace bufscope::ui
