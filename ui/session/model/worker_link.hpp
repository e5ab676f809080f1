#pragma once

#include "client/client.hpp"
#include "client/discovery.hpp"

#include <QObject>
#include <QPointer>

#include <atomic>
#include <list>
#include <mutex>
#include <thread>

namespace bufscope::ui {

/// `call`, unless `receiver` is gone by then.
template <class... Arguments>
std::function<void(Arguments...)> while_alive(QObject* receiver, std::function<void(Arguments...)> call) {
    return [alive = QPointer(receiver), call = std::move(call)](Arguments... arguments) {
        if (alive && call) {
            call(std::forward<Arguments>(arguments)...);
        }
    };
}

/// Owns the client, and carries its callbacks over to the interface thread. Nothing here waits for a worker.
class WorkerLink : public QObject {
public:
    explicit WorkerLink(WorkerSettings settings);
    ~WorkerLink() override;

    /// Wraps `handler` so that any thread may call it. It runs later on this object's thread, unless the worker has
    /// been replaced by then.
    template <class... Arguments, class Handler>
    std::function<void(Arguments...)> queued(Handler handler) {
        return [this, handler = std::move(handler), generation = generation_](Arguments... arguments) {
            QMetaObject::invokeMethod(
                this,
                [this, handler, generation, ... values = std::move(arguments)]() mutable {
                    if (generation == generation_) {
                        handler(std::move(values)...);
                    }
                },
                Qt::QueuedConnection);
        };
    }

    /// Asks the drivers on another thread, tells of each answer, and then calls one of the last two.
    void discover_devices(std::function<void(DiscoveryProgress)> progressed, std::function<void(Discovery)> found,
                          std::function<void(Failure)> failed);
    /// Throws as `Client` does.
    void start(const Discovery& discovery, std::string_view device, Client::Listener listener);
    /// Kills the worker, if any, and drops the answers that are still on their way. Calls `gone` once its memory is
    /// free for the next, or has been waited for long enough.
    void stop(std::function<void()> gone);

    const WorkerSettings& settings() const { return settings_; }
    /// For the discoveries and workers to come.
    void set_settings(WorkerSettings settings) { settings_ = std::move(settings); }
    Client* client() const { return client_.get(); }

private:
    /// Discovery cannot be interrupted, and closing the window must not wait for a hung driver. Its thread is
    /// therefore detached, and learns here whether anyone still listens.
    struct Lifeline {
        std::mutex mutex;
        bool alive = true;
    };

    struct Reaper {
        std::atomic<bool> done = false;
        std::jthread thread;
    };

    WorkerSettings settings_;
    std::shared_ptr<Lifeline> lifeline_ = std::make_shared<Lifeline>();
    std::uint64_t generation_ = 0;
    std::unique_ptr<Client> client_;
    std::list<Reaper> reapers_;
};

} // namespace bufscope::ui
