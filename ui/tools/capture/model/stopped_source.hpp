#pragma once

#include "session/model/buffer_source.hpp"
#include "session/model/worker_link.hpp"
#include "tools/capture/model/live_capture.hpp"

namespace bufscope::ui {

/// The buffers of a live program, through a worker inside it. It is ready only while the program is stopped.
class StoppedSource : public BufferSource {
    Q_OBJECT
public:
    explicit StoppedSource(LiveCapture& capture);

    const Catalog& catalog() const override { return catalog_; }
    void peek(const PeekRequest& request, QObject* receiver, std::function<void(Peek)> reply) override;
    RequestId query(const Query& request, QObject* receiver, std::function<void(Answer)> reply) override;
    void cancel_query(RequestId request) override;
    bool ready() const override { return ready_; }
    bool is_remote() const override { return static_cast<bool>(link_.settings().remote); }

    // These two end with `done` or `failed`.
    void save_range(const std::string& range, const QString& path);
    void save_launch(const QString& folder);

signals:
    void done(const QString& message);
    void failed(const QString& message);

private:
    void follow_stop();
    void start_worker(const Discovery& discovery);

    LiveCapture& capture_;
    Catalog catalog_;
    bool ready_ = false;
    WorkerLink link_{{}};
    std::jthread saving_;
};

} // namespace bufscope::ui
