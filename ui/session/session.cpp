#include "session/session.hpp"

#include "core/catalog.hpp"
#include "session/strings.hpp"

namespace bufscope::ui {

Session::Session(WorkerSettings settings, std::string device, QObject* parent)
    : QObject(parent), device_(std::move(device)), link_(std::move(settings)) {}

void Session::start() {
    link_.stop();
    state_ = State::starting;
    abandon_work({.code = ErrorCode::cancelled, .message = "the worker was restarted"});
    log_.retire_rows();
    inventory_ = {};
    written_ = {};
    emit state_changed();
    emit inventory_changed();
    if (discovery_) {
        launch_worker();
        return;
    }
    link_.discover_devices(
        [this](Discovery found) {
            discovery_ = std::move(found);
            launch_worker();
        },
        [this](Failure failure) { stop_with(State::failed_to_start, {.failure = std::move(failure)}); });
}

void Session::start_with(WorkerSettings settings) {
    link_.set_settings(std::move(settings));
    discovery_.reset();
    start();
}

void Session::launch_worker() {
    Client::Listener listener{.lost =
                                  link_.queued<Loss>([this](Loss loss) { stop_with(State::lost, std::move(loss)); }),
                              .progress = link_.queued<RequestId, std::uint64_t, std::uint64_t>(
                                  [this](RequestId, std::uint64_t done, std::uint64_t total) {
                                      if (total > 0) {
                                          emit progressed(static_cast<double>(done) / static_cast<double>(total));
                                      }
                                  }),
                              .completed = link_.queued<RequestId, Result>([this](RequestId request, Result result) {
                                  if (const auto pending = pending_rows_.extract(request)) {
                                      take_result(pending.mapped(), std::move(result));
                                  }
                              })};
    try {
        device_ = starting_device(catalog(), device_).id;
        link_.start(*discovery_, device_, std::move(listener));
    } catch (const Error& error) {
        if (error.code() == ErrorCode::no_such_device) {
            device_ = catalog().devices.empty() ? "host" : catalog().devices.front().id;
        }
        stop_with(State::failed_to_start, {.failure = {.code = error.code(), .message = error.what()}});
        return;
    }
    state_ = State::ready;
    inventory_.current_device = device_;
    // The log starts with its device, so that a saved script replays there whatever the default is then.
    run({.op = "use", .arguments = {device_}});
    emit state_changed();
}

void Session::stop_with(State state, Loss loss) {
    state_ = state;
    loss_ = std::move(loss);
    emit state_changed();
}

void Session::abandon_work(const Failure& failure) {
    pending_rows_.clear();
    while (!open_.empty()) {
        const int row = open_.begin()->first;
        if (log_.entry(row).running) {
            log_.finish(row, {.error = failure});
        }
        settle(row);
    }
    if (measuring()) {
        end_measurement(failure);
    }
}

Failure Session::not_ready() const {
    return {.code = state_ == State::starting ? ErrorCode::cancelled : ErrorCode::crashed,
            .message = state_ == State::starting ? "the worker is still starting" : "no worker is running: restart it"};
}

void Session::run(const Command& command, QObject* receiver, Reply reply) {
    if (!ready()) {
        if (reply) {
            reply({.op = command.op, .error = not_ready()});
        }
        return;
    }
    const int row = log_.append(command);
    const auto take = [this, row](Result result) {
        if (result.pending) {
            pending_rows_[open_.at(row).request] = row;
        }
        take_result(row, std::move(result));
    };
    open_[row] = {link_.client()->run(command, link_.queued<Result>(take)), receiver, std::move(reply)};
    emit activity_changed();
}

void Session::take_result(int row, Result result) {
    log_.finish(row, std::move(result));
    link_.client()->inventory(link_.queued<Inventory>([this, row](Inventory inventory) {
        // A lost worker answers with nothing. What it last held says more.
        if (ready()) {
            inventory_ = std::move(inventory);
            written_.keep_only(inventory_);
            written_.record(log_.entry(row));
            emit inventory_changed();
        }
        settle(row);
    }));
}

void Session::settle(int row) {
    const auto open = open_.extract(row);
    emit settled(row);
    if (open && open.mapped().receiver && open.mapped().reply) {
        open.mapped().reply(log_.entry(row).result);
    }
    emit activity_changed();
}

void Session::preview(const Command& command, QObject* receiver, Reply reply) {
    if (!ready()) {
        reply({.op = command.op, .error = not_ready()});
        return;
    }
    const auto deliver = [alive = QPointer(receiver), reply = std::move(reply)](const Result& result) {
        if (alive) {
            reply(result);
        }
    };
    link_.client()->preview(command, link_.queued<Result>(deliver));
}

void Session::peek(const PeekRequest& request, QObject* receiver, std::function<void(Peek)> reply) {
    if (!ready()) {
        reply({.reason = "No worker is running."});
        return;
    }
    const auto deliver = [alive = QPointer(receiver), reply = std::move(reply)](Peek answer) {
        if (alive) {
            reply(std::move(answer));
        }
    };
    ++looks_;
    link_.client()->peek(request, link_.queued<Peek>(deliver));
}

RequestId Session::query(const Query& request, QObject* receiver, std::function<void(Answer)> reply) {
    if (!ready()) {
        reply({.reason = "No worker is running."});
        return 0;
    }
    const auto deliver = [alive = QPointer(receiver), reply = std::move(reply)](Answer answer) {
        if (alive) {
            reply(std::move(answer));
        }
    };
    ++looks_;
    return link_.client()->query(request, link_.queued<Answer>(deliver));
}

void Session::cancel_query(RequestId request) {
    if (ready()) {
        link_.client()->cancel(request);
    }
}

void Session::measure(const BenchRequest& request) {
    if (!ready() || measuring()) {
        return;
    }
    measurement_ = link_.client()->bench(
        request, link_.queued<Measurement>([this](const Measurement& point) { emit measured(point); }),
        link_.queued<std::optional<Failure>>([this](const std::optional<Failure>& end) { end_measurement(end); }));
    emit measurement_started();
    emit activity_changed();
}

void Session::end_measurement(const std::optional<Failure>& failure) {
    measurement_.reset();
    emit measurement_ended(failure);
    emit activity_changed();
}

void Session::cancel() {
    if (ready()) {
        for (const auto& [row, open] : open_) {
            link_.client()->cancel(open.request);
        }
        if (measurement_) {
            link_.client()->cancel(*measurement_);
        }
    }
    emit cancelled();
}

QString Session::activity() const {
    if (measuring()) {
        return "Measuring";
    }
    return open_.empty() ? QString() : log_.entry(open_.begin()->first).text;
}

int Session::worker_process_id() const {
    return link_.client() != nullptr ? link_.client()->process_id() : 0;
}

const Catalog& Session::catalog() const {
    static const Catalog none;
    return discovery_ ? discovery_->catalog : none;
}

const BufferInfo* Session::buffer(std::string_view name) const {
    const auto found = std::ranges::find(inventory_.buffers, name, &BufferInfo::name);
    return found != inventory_.buffers.end() ? &*found : nullptr;
}

const DeviceInfo* Session::device(std::string_view id) const {
    const auto found = std::ranges::find(catalog().devices, id, &DeviceInfo::id);
    return found != catalog().devices.end() ? &*found : nullptr;
}

} // namespace bufscope::ui
