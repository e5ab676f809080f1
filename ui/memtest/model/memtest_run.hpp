#pragma once

#include "session/worker_link.hpp"

#include <QTimer>

namespace bufscope::ui {

/// The latest memory test. It has a worker of its own, so a fault that takes the driver down spares the user's buffers,
/// and all the memory comes back when the test ends.
class MemtestRun : public QObject {
    Q_OBJECT
public:
    explicit MemtestRun(QObject* parent = nullptr);

    /// Throws for a bad request, or if no worker starts, and then keeps the last result.
    void start(const WorkerSettings& settings, const Discovery& discovery, const MemtestRequest& request);
    void cancel();

    bool running() const { return running_; }
    bool cancelling() const { return patience_.isActive(); }
    const MemtestRequest& request() const { return request_; }
    /// Its `bytes` are 0 until the test has taken its memory.
    const MemtestUpdate& result() const { return result_; }
    /// Why it ended, unless it came to its end or was cancelled.
    const std::optional<Failure>& failure() const { return failure_; }
    int worker_process_id() const { return link_.client() != nullptr ? link_.client()->process_id() : 0; }

signals:
    void started();
    void changed();

private:
    void end(std::optional<Failure> failure);

    MemtestRequest request_;
    MemtestUpdate result_;
    std::optional<Failure> failure_;
    bool running_ = false;
    RequestId id_ = 0;
    QTimer patience_;
    WorkerLink link_{WorkerSettings{}}; ///< Last, so that no callback outlives the rest.
};

} // namespace bufscope::ui
