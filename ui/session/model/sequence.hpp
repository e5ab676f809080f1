#pragma once

#include "session/model/session.hpp"
#include "session/model/throttle.hpp"

namespace bufscope::ui {

/// Runs a list of commands one after another, and stops at the first failure.
class Sequence : public QObject {
    Q_OBJECT
public:
    explicit Sequence(Session& session, QObject* parent = nullptr);

    /// `folder` is where the commands' relative paths start.
    void load(std::vector<Command> commands, std::filesystem::path folder = {});
    /// Runs the rest, waiting for `pause` between commands.
    void run(std::chrono::milliseconds pause = {});
    void step();
    /// Stops after the present command.
    void stop();

    bool running() const { return waiting_ || timer_.isActive(); }
    /// The command that is running, that failed, or that comes next.
    std::size_t position() const { return next_; }
    std::size_t size() const { return commands_.size(); }

signals:
    /// The position has moved, and it is still running. Not emitted for every command of a fast run.
    void advanced();
    /// It is no longer running: at the end, after a step, when told to stop, or with a failure.
    void stopped(const std::optional<bufscope::Failure>& failure);

private:
    void send_next();
    void take(const Result& result);

    Session& session_;
    std::vector<Command> commands_;
    std::filesystem::path folder_;
    std::size_t next_ = 0;
    bool waiting_ = false;
    bool carry_on_ = false;
    QTimer timer_;
    Throttle announcement_;
};

} // namespace bufscope::ui
