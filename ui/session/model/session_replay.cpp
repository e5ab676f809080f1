// How the session looks from outside while the log is replayed, or waits to be.
#include "session/model/replay.hpp"

namespace bufscope::ui {

void Session::suspend(QObject* receiver, std::function<void(Suspension)> gone) {
    Suspension suspension = suspension_.lock();
    if (!suspension) {
        // The last copy may go on another thread, or while the window is taken apart.
        suspension_ = suspension = Suspension(this, [self = QPointer(this)](void* /*session*/) {
            if (self) {
                QMetaObject::invokeMethod(self, &Session::resume, Qt::QueuedConnection);
            }
        });
    }
    state_ = State::suspended;
    drop_worker([alive = QPointer(receiver), gone = std::move(gone), suspension] {
        if (alive) {
            gone(suspension);
        }
    });
    emit state_changed();
}

void Session::resume() {
    if (state_ == State::suspended && suspension_.expired()) {
        state_ = State::lost;
        replay_->recover();
        replay_->answer(true); // The user has agreed to this replay, however long it takes.
    }
}

void Session::begin_replay(bool restart) {
    state_ = State::starting;
    replaying_ = true;
    replay_grace_.start(std::chrono::milliseconds(700));
    if (restart) {
        drop_worker([this] { discover_and_launch(); });
    }
    emit state_changed();
    emit activity_changed();
}

void Session::end_replay() {
    // Rows of this batch are recorded with the rest, below.
    waiting_.rows.clear();
    retrace(replay_->history().path(replay_->history().position()));
    catch_up(this, [this] {
        if (!replaying_) {
            return;
        }
        state_ = State::ready;
        replaying_ = false;
        emit state_changed();
        release_declined();
        replay_->conclude();
    });
}

void Session::decline(std::function<void()> answer) {
    if (replaying_ && replay_grace_.isActive()) {
        declined_.push_back(std::move(answer));
    } else {
        answer();
    }
}

void Session::release_declined() {
    replay_grace_.stop();
    for (const auto& answer : std::exchange(declined_, {})) {
        answer();
    }
}

} // namespace bufscope::ui
