#include "window/recovery_banner.hpp"

#include "session/strings.hpp"

#include <QPushButton>

namespace bufscope::ui {

RecoveryBanner::RecoveryBanner(Session& session, QWidget* parent)
    : Notice(parent), session_(session), sequence_(session), replay_(add_button("Restart and &replay")),
      restart_(add_button("Restart empty")), dismiss_(add_button("Dismiss")) {
    connect(&session, &Session::state_changed, this, &RecoveryBanner::follow_state);
    connect(replay_, &QPushButton::clicked, this, &RecoveryBanner::replay);
    connect(restart_, &QPushButton::clicked, this, &RecoveryBanner::empty_restart_requested);
    connect(dismiss_, &QPushButton::clicked, this, &Notice::clear);
    connect(&sequence_, &Sequence::advanced, this, [this] {
        inform(QString("Replaying command %1 of %2…").arg(sequence_.position() + 1).arg(sequence_.size()));
    });
    connect(&sequence_, &Sequence::stopped, this, &RecoveryBanner::report_replay);
}

void RecoveryBanner::offer(bool with_replay, bool with_restart, bool with_dismiss) {
    replay_->setVisible(with_replay);
    restart_->setVisible(with_restart);
    dismiss_->setVisible(with_dismiss);
}

void RecoveryBanner::follow_state() {
    const Loss& loss = session_.loss();
    switch (session_.state()) {
    case Session::State::lost: {
        const QString what =
            loss.failure.code == ErrorCode::timed_out ? "The worker stopped answering" : "The worker died";
        const QString when =
            loss.command.empty() ? " while idle" : " while running “" + shortened(loss.command, 100) + "”";
        complain(what + when + ". Its buffers are gone, but the log can rebuild them.\n" + failure_text(loss.failure));
        restart_->setText("Restart empty");
        offer(true, true, false);
        break;
    }
    case Session::State::failed_to_start:
        complain("The worker could not start.\n" + failure_text(loss.failure));
        restart_->setText(loss.failure.code == ErrorCode::no_such_device ? "Use the first device" : "Try again");
        offer(false, true, false);
        break;
    case Session::State::starting:
        offer(false, false, false);
        clear();
        break;
    case Session::State::ready:
        if (std::exchange(replay_wanted_, false)) {
            sequence_.run();
        }
        break;
    }
}

void RecoveryBanner::replay() {
    sequence_.load(replay_commands(session_));
    replay_wanted_ = true;
    emit replaying(true);
    session_.start();
}

void RecoveryBanner::report_replay(const std::optional<Failure>& failure) {
    emit replaying(false);
    if (!session_.ready()) {
        return;
    }
    offer(false, false, true);
    const QString count = QString("%1 of %2 commands").arg(sequence_.position()).arg(sequence_.size());
    if (failure) {
        complain("The replay stopped after " + count + ".\n" + failure_text(*failure));
    } else {
        inform("The worker is back, and has replayed " + count + ".");
    }
}

} // namespace bufscope::ui
