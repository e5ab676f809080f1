#include "tools/measure/model/request_queue.hpp"

#include "session/model/strings.hpp"

namespace bufscope::ui {

RequestQueue::RequestQueue(Session& session, MeasurementModel& model, QObject* parent)
    : QObject(parent), session_(session), model_(model) {
    connect(&session, &Session::measurement_ended, this, &RequestQueue::advance);
    connect(&session, &Session::cancelled, this, [this] { cancelled_ = true; });
}

void RequestQueue::start(std::vector<BenchRequest> requests) {
    if (requests.empty() || !session_.ready() || session_.measuring()) {
        return;
    }
    requests_ = std::move(requests);
    current_ = 0;
    problems_.clear();
    failed_.clear();
    cancelled_ = false;
    model_.expect(requests_, session_.catalog());
    session_.measure(requests_.front());
}

QString RequestQueue::activity() const {
    if (requests_.empty()) {
        return {};
    }
    const QString text = to_qt(requests_[current_].experiment + " on " + requests_[current_].device);
    return requests_.size() == 1 ? text : text + QString(" (%1 of %2)").arg(current_ + 1).arg(requests_.size());
}

void RequestQueue::advance(const std::optional<Failure>& failure) {
    if (requests_.empty()) {
        return;
    }
    const BenchRequest done = requests_[current_++];
    const bool stopped = failure && failure->code == ErrorCode::cancelled;
    if (failure) {
        failed_.insert(done.experiment);
    }
    if (failure && !stopped && !problems_.contains(failure_text(*failure))) {
        problems_ << failure_text(*failure);
    }
    const bool last = current_ == requests_.size();
    if ((last || requests_[current_].experiment != done.experiment) && !failed_.contains(done.experiment)) {
        model_.finish(done.experiment);
    }
    if (last || stopped || cancelled_ || !session_.ready()) {
        requests_.clear();
        emit ended(problems_, stopped || (cancelled_ && !last));
    } else {
        session_.measure(requests_[current_]);
    }
}

} // namespace bufscope::ui
