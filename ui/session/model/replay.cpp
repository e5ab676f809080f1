// Deciding where to go, and whether to ask first.
#include "session/model/replay.hpp"

#include "session/model/strings.hpp"

namespace bufscope::ui {

Replay::Replay(Session& session) : session_(session), history_(session.log()) {
    waiting_.setSingleShot(true);
    waiting_.setInterval(std::chrono::seconds(10));
    // Work that a view's read had flushed the first time may never end by itself.
    connect(&waiting_, &QTimer::timeout, this, [this] {
        awaited_.erase(reached_);
        advance();
    });
}

bool Replay::possible() const {
    return session_.replaying() || (!session_.busy() && session_.state() != Session::State::starting &&
                                    session_.state() != Session::State::suspended && session_.discovery());
}

int Replay::destination() const {
    return next_wish_ ? next_wish_->row : session_.replaying() ? outcome_.target : history_.position();
}

int Replay::start_for(int row) const {
    const int shared = history_.fork(history_.position(), row);
    return session_.ready() && history_.last_change(history_.position()).value_or(-1) <= shared ? shared : -1;
}

void Replay::go_to(int row, QObject* receiver, std::function<void()> arrived) {
    if (!possible() || row < 0) {
        return;
    }
    if (session_.replaying()) {
        next_wish_ = {row, receiver, std::move(arrived)};
        return;
    }
    wish_ = {row, receiver, std::move(arrived)};
    const int start = start_for(row);
    ReplayPlan plan = plan_replay(history_, start, row);
    Question question{row, plan.estimate > patience_ ? std::optional(plan.estimate) : std::nullopt, {}};
    if (start < 0 && session_.ready()) {
        for (const Caveat& caveat : plan_replay(history_, history_.position(), history_.position()).caveats) {
            if (caveat.loses_bytes && !accepted_losses_.contains(to_qt(caveat.text))) {
                question.losses.push_back(to_qt(caveat.text));
            }
        }
    }
    const int newest = session_.first_row_on_these_devices_;
    question.other_devices = row < newest && history_.position() >= newest;
    if (question.estimate || question.other_devices || !question.losses.isEmpty()) {
        question_ = std::move(question);
        emit question_changed();
    } else {
        answer(false);
        begin(start, std::move(plan));
    }
}

void Replay::answer(bool go_on) {
    const std::optional<Question> asked = std::exchange(question_, std::nullopt);
    if (!asked) {
        return;
    }
    emit question_changed();
    if (go_on && possible()) {
        accepted_losses_.unite({asked->losses.begin(), asked->losses.end()});
        const int start = start_for(asked->row);
        begin(start, plan_replay(history_, start, asked->row));
    }
}

void Replay::undo() {
    if (const std::optional<int> change = history_.last_change(destination())) {
        go_to(history_.at(*change).parent);
    }
}

void Replay::redo() {
    if (const std::optional<History::Redo> next = history_.next_change(destination())) {
        go_to(next->target);
    }
}

void Replay::recover() {
    const int row = outcome_.end == Outcome::End::lost ? outcome_.target : history_.position();
    if (session_.state() == Session::State::lost) {
        // The commands that were lost with the worker may not have been answered yet.
        session_.catch_up(this, [this, row] { go_to(row); });
    }
}

void Replay::note_command(int row) {
    answer(false);
    outcome_.end = Outcome::End::arrived;
    history_.add(row);
}

void Replay::note_result(int row, bool first) {
    if (const std::optional<int> end = history_.take_result(row, first)) {
        emit branched(*end);
    }
}

void Replay::begin_anew() {
    answer(false);
    next_wish_.reset();
    outcome_ = {};
    history_.begin_anew();
}

void Replay::forget_worker() {
    numbering_.next_worker();
    unfinished_.clear();
    awaited_.clear();
    request_.reset();
    waiting_.stop();
}

} // namespace bufscope::ui
