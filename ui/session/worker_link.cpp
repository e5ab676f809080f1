#include "session/worker_link.hpp"

namespace bufscope::ui {

WorkerLink::WorkerLink(WorkerSettings settings) : settings_(std::move(settings)) {}

WorkerLink::~WorkerLink() {
    const std::scoped_lock lock(lifeline_->mutex);
    lifeline_->alive = false;
}

void WorkerLink::discover_devices(std::function<void(Discovery)> found, std::function<void(Failure)> failed) {
    std::thread([settings = settings_, lifeline = lifeline_, succeed = queued<Discovery>(std::move(found)),
                 fail = queued<Failure>(std::move(failed))] {
        std::optional<Discovery> discovery;
        Failure failure{.code = ErrorCode::crashed};
        try {
            discovery = discover(settings);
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

void WorkerLink::stop() {
    ++generation_;
    if (client_) {
        // A killed process can take seconds to hand its device memory back.
        reapers_.emplace_back([old = std::move(client_)]() mutable { old.reset(); });
    }
}

} // namespace bufscope::ui
