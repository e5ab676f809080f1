#include "session/model/sequence.hpp"

#include "language/script.hpp"

namespace bufscope::ui {

Sequence::Sequence(Session& session, QObject* parent)
    : QObject(parent), session_(session), announcement_(this, 40, [this] {
          if (running()) {
              emit advanced();
          }
      }) {
    timer_.setSingleShot(true);
    connect(&timer_, &QTimer::timeout, this, &Sequence::send_next);
    connect(&session, &Session::cancelled, this, &Sequence::stop);
    connect(&session, &Session::state_changed, this, [this] {
        if (!session_.ready()) {
            stop();
        }
    });
}

void Sequence::load(std::vector<Command> commands, std::filesystem::path folder) {
    commands_ = std::move(commands);
    folder_ = std::move(folder);
    next_ = 0;
}

void Sequence::run(std::chrono::milliseconds pause) {
    if (!running()) {
        carry_on_ = true;
        timer_.setInterval(pause);
        send_next();
    }
}

void Sequence::step() {
    if (!running()) {
        carry_on_ = false;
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
    Command command = commands_[next_];
    try {
        include_files(command, folder_);
    } catch (const Error& error) {
        emit stopped(Failure{.code = error.code(), .message = error.what()});
        return;
    }
    waiting_ = true;
    announcement_.request();
    session_.run(command, this, [this](const Result& result) { take(result); });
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
