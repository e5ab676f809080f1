#include "memtest/model/memtest_run.hpp"

#include "core/memtest_names.hpp"
#include "session/strings.hpp"

namespace bufscope::ui {

MemtestRun::MemtestRun(QObject* parent) : QObject(parent) {
    // A driver call cannot be stopped, so a worker that does not answer a cancel is killed.
    patience_.setSingleShot(true);
    patience_.setInterval(2000);
    connect(&patience_, &QTimer::timeout, this, [this] { end(Failure{ErrorCode::cancelled}); });
}

void MemtestRun::start(const WorkerSettings& settings, const Discovery& discovery, const MemtestRequest& request) {
    if (running_) {
        return;
    }
    requested_tests(request);
    link_.set_settings(settings);
    link_.start(discovery, request.device, {});
    request_ = request;
    begun_ = false;
    failure_.reset();
    running_ = true;
    const auto take = [this](MemtestUpdate update) {
        result_ = std::move(update);
        if (!std::exchange(begun_, true)) {
            saved_errors_ = 0;
            emit began();
        }
        emit changed();
    };
    const auto ended = [this](std::optional<Failure> failure) { end(std::move(failure)); };
    id_ = link_.client()->memtest(request, link_.queued<MemtestUpdate>(take),
                                  link_.queued<std::optional<Failure>>(ended));
    emit changed();
}

void MemtestRun::cancel() {
    if (link_.client() != nullptr && !cancelling()) {
        link_.client()->cancel(id_);
        patience_.start();
        emit changed();
    }
}

void MemtestRun::end(std::optional<Failure> failure) {
    patience_.stop();
    const bool cancelled = failure && failure->code == ErrorCode::cancelled;
    if (result_.state == MemtestUpdate::State::running) {
        result_.state = cancelled ? MemtestUpdate::State::cancelled : MemtestUpdate::State::failed;
    }
    failure_ = cancelled ? std::nullopt : std::move(failure);
    if (failure_ && begun_) {
        result_.notes.push_back(capitalised(to_qt(failure_->message)).toStdString());
    }
    // The next test must find the memory free.
    link_.stop([this] {
        running_ = false;
        emit changed();
    });
}

} // namespace bufscope::ui
