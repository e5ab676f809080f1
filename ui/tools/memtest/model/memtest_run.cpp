#include "tools/memtest/model/memtest_run.hpp"

#include "core/memtest.hpp"

namespace bufscope::ui {

MemtestRun::MemtestRun(QObject* parent) : QObject(parent) {
    // A driver call cannot be stopped, so a worker that does not answer a cancel is killed.
    cancel_timer_.setSingleShot(true);
    cancel_timer_.setInterval(2000);
    connect(&cancel_timer_, &QTimer::timeout, this, [this] { end(Failure{ErrorCode::cancelled}); });
}

void MemtestRun::start(const WorkerSettings& settings, const Discovery& discovery, const MemtestRequest& request,
                       Session::Suspension suspension) {
    if (running_) {
        return;
    }
    requested_tests(request);
    link_.set_settings(settings);
    link_.start(discovery, request.device, {});
    suspension_ = std::move(suspension);
    request_ = request;
    begun_ = false;
    failure_.reset();
    running_ = true;
    const auto take = [this](MemtestUpdate update) {
        result_ = std::move(update);
        if (!std::exchange(begun_, true)) {
            saved_faults_ = 0;
            emit began();
        }
        emit changed();
    };
    const auto ended = [this](std::optional<Failure> failure) { end(std::move(failure)); };
    id_ = link_.client()->memtest(request, link_.queued<MemtestUpdate>(take),
                                  link_.queued<std::optional<Failure>>(ended));
    emit changed();
}

std::uint64_t MemtestRun::fault_count() const {
    return result_.errors + result_.ecc.corrected.value_or(0) + result_.ecc.uncorrected.value_or(0);
}

void MemtestRun::cancel() {
    if (link_.client() != nullptr && !cancelling()) {
        link_.client()->cancel(id_);
        cancel_timer_.start();
        emit changed();
    }
}

void MemtestRun::end(std::optional<Failure> failure) {
    cancel_timer_.stop();
    if (failure && begun_) {
        result_.end_with({failure->code, failure->message, failure->native});
    }
    failure_ = failure && failure->code == ErrorCode::cancelled ? std::nullopt : std::move(failure);
    // The next test must find the memory free.
    link_.stop([this] {
        running_ = false;
        suspension_.reset();
        emit changed();
    });
}

} // namespace bufscope::ui
