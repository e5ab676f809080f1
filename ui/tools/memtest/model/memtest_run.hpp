#pragma once

#include "session/model/session.hpp"

#include <QTimer>

namespace bufscope::ui {

/// The latest memory test. It has a worker of its own, so a fault that takes the driver down spares the user's buffers,
/// and all the memory comes back when the test ends.
class MemtestRun : public QObject {
    Q_OBJECT
public:
    explicit MemtestRun(QObject* parent = nullptr);

    /// Throws for a bad request, or if no worker starts. It keeps the suspension until its worker has gone.
    void start(const WorkerSettings& settings, const Discovery& discovery, const MemtestRequest& request,
               Session::Suspension suspension = nullptr);
    void cancel();

    bool running() const { return running_; }
    bool begun() const { return begun_; }
    bool cancelling() const { return cancel_timer_.isActive(); }
    const MemtestRequest& request() const { return request_; }
    /// The last result stays until a new test has `begun`, so a refusal loses nothing. Before any, its `bytes` are 0.
    const MemtestUpdate& result() const { return result_; }
    /// Why it ended, unless it came to its end or was cancelled.
    const std::optional<Failure>& failure() const { return failure_; }
    /// A test that found nothing is no loss.
    bool unsaved() const { return fault_count() > saved_faults_; }
    void mark_saved() { saved_faults_ = fault_count(); }
    int worker_process_id() const { return link_.client() != nullptr ? link_.client()->process_id() : 0; }

signals:
    /// The result is now that of the new test.
    void began();
    void changed();

private:
    void end(std::optional<Failure> failure);
    std::uint64_t fault_count() const;

    MemtestRequest request_;
    MemtestUpdate result_;
    std::optional<Failure> failure_;
    bool running_ = false, begun_ = false;
    std::uint64_t saved_faults_ = 0;
    Session::Suspension suspension_;
    RequestId id_ = 0;
    QTimer cancel_timer_;
    WorkerLink link_{WorkerSettings{}}; ///< Last, so that no callback outlives the rest.
};

} // namespace bufscope::ui
