#include "session/model/sequence.hpp"

namespace bufscope::ui {

Sequence::Sequence(Session& session, QObject* parent) : QObject(parent), session_(session) {
    timer_.setSingleShot(true);
    connect(&timer_, &QTimer::timeout, this, &Sequence::send_next);
    connect(&session, &Session::cancelled, this, &Sequence::stop);
    connect(&session, &Session::state_changed, this, [this] {
        if (!session_.ready()) {
            stop();
        }
    });
}

void Sequence::load(std::vector<Command> commands) {
    commands_ = std::move(commands);
    next_ = 0;
}

void Sequence::run(std::chrono::milliseconds pause) {
    if (!running()) {
        carry_on_ = true;
        timer_.setInterval(pause);
        send_next();
    }
}

void Sequence::stop() {
    carry_on_ = false;
    if (timer_.isActive()) {
        timer_.stop();
        emit stopped(std::nullopt);
    }
}

void Sequence::send_next() {
    if (next_ >= commands_.size()) {
        emit stopped(std::nullopt);
        return;
    }
    waiting_ = true;
    session_.run(commands_[next_], this, [this](const Result& result) { take(result); });
}

void Sequence::take(const Result& result) {
    waiting_ = false;
    if (result.ok()) {
        ++next_;
    }
    if (result.ok() && carry_on_ && next_ < commands_.size()) {
        timer_.start();
    } else {
        emit stopped(result.error);
    }
}

} // namespace bufscope::ui
