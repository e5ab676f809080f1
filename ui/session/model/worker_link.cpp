#include "session/model/worker_link.hpp"

#include <QTimer>

namespace bufscope::ui {

WorkerLink::WorkerLink(WorkerSettings settings) : settings_(std::move(settings)) {}

WorkerLink::~WorkerLink() {
    const std::scoped_lock lock(lifeline_->mutex);
    lifeline_->alive = false;
}

void WorkerLink::discover_devices(std::function<void(DiscoveryProgress)> progressed,
                                  std::function<void(Discovery)> found, std::function<void(Failure)> failed) {
    std::thread([settings = settings_, lifeline = lifeline_, report = queued<DiscoveryProgress>(std::move(progressed)),
                 succeed = queued<Discovery>(std::move(found)), fail = queued<Failure>(std::move(failed))] {
        std::optional<Discovery> discovery;
        Failure failure{.code = ErrorCode::crashed};
        try {
            discovery = discover(settings, [&](DiscoveryProgress progress) {
                const std::scoped_lock reporting(lifeline->mutex);
                if (lifeline->alive) {
                    report(std::move(progress));
                }
            });
        } catch (const Error& error) {
            failure = {error.code(), error.what()};
        } catch (const std::exception& error) {
            failure.message = error.what();
        }
        const std::scoped_lock lock(lifeline->mutex);
        if (lifeline->alive && discovery) {
            succeed(std::move(*discovery));
        } else if (lifeline->alive) {
            fail(failure);
        }
    }).detach();
}

void WorkerLink::start(const Discovery& discovery, std::string_view device, Client::Listener listener) {
    client_ = std::make_unique<Client>(settings_, discovery, device, std::move(listener));
}

void WorkerLink::stop(std::function<void()> gone) {
    static constexpr std::chrono::seconds patience(10);
    ++generation_;
    reapers_.remove_if([](const Reaper& reaper) { return reaper.done.load(); });
    if (!client_) {
        gone();
        return;
    }
    const auto once = queued<>([left = std::make_shared<std::function<void()>>(std::move(gone))] {
        if (*left) {
            std::exchange(*left, {})();
        }
    });
    QTimer::singleShot(patience, this, once);
    // A killed process can take seconds to hand its device memory back.
    Reaper& reaper = reapers_.emplace_back();
    reaper.thread = std::jthread([&reaper, once, old = std::move(client_)]() mutable {
        old.reset();
        once();
        reaper.done = true;
    });
}

} // namespace bufscope::ui
