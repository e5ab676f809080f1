#pragma once

#include "live/live_program.hpp"

#include <QObject>
#include <QTimer>

namespace bufscope::ui {

/// A program that is being captured, here or on the settings' machine.
class LiveCapture : public QObject {
    Q_OBJECT
public:
    /// For a command, `start.file` is on this machine unless it starts with `remote:`. Throws as `LiveProgram` does.
    LiveCapture(const WorkerSettings& settings, live::Start start);
    /// Kills a program that it has started, unless `let_run` was called.
    ~LiveCapture() override;

    /// On this machine. It is known once `has_started`.
    QString file() const;
    QString program_name() const;
    bool has_started() const { return !program_->state().folder.empty(); }
    bool is_running() const { return has_started() && !program_->end(); }
    bool owns_program() const { return owns_program_; }
    const live::State& state() const { return program_->state(); }
    const std::optional<live::End>& end() const { return program_->end(); }
    /// The stop that is being looked at. Null unless a process is stopped.
    const capture::Stop* stop() const;
    /// For a worker in that process.
    WorkerSettings inside() const { return program_->inside(*stop()); }
    /// Such as "Stopped before launch 3, kernel relax, at solver.c:12".
    QString status_text() const;

    /// Throws `unsupported` for a NaN that the capture does not look for.
    void give(const capture::Order& order);
    void kill();
    void let_run() { owns_program_ = false; }
    /// Looks at this process from now on, whenever it is stopped.
    void choose(std::uint64_t process);

signals:
    void started();
    /// The state, the stop or the end.
    void changed();
    /// There is another stop to look at, or none any more.
    void stop_changed();
    void ended();
    /// The program's output and errors, and the collector's notices.
    void printed(const QByteArray& bytes);

private:
    void take_news();
    void announce();

    std::optional<ScratchFolder> scratch_;
    std::filesystem::path copy_;
    std::optional<live::LiveProgram> program_;
    bool owns_program_, is_ending_ = false;
    std::uint64_t chosen_process_ = 0;
    std::pair<std::uint64_t, std::uint64_t> announced_; ///< The stop's process and order.
    QTimer timer_;
};

} // namespace bufscope::ui
