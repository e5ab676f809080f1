// Commands that join the log only if the worker accepts them.
#include "session/model/replay.hpp"
#include "session/model/session.hpp"

namespace bufscope::ui {

void Session::attempt(const Command& command, QObject* receiver, Reply reply) {
    if (!ready() || busy() || !Op(command).blocks()) {
        run(command, receiver, std::move(reply));
        return;
    }
    const auto tell = [alive = QPointer(receiver), reply = std::move(reply)](const Result& result) {
        if (alive) {
            reply(result);
        }
    };
    attempt_ = std::make_shared<Attempt>(Attempt{command, {.reply = tell}});
    const auto take = [this, attempt = attempt_](Result result) {
        if (!attempt->row && !result.ok() && !result.replay && !result.simulation) {
            attempt_.reset();
            emit activity_changed();
            attempt->open.reply(result);
            return;
        }
        if (!attempt->row) {
            log_attempt();
        }
        take_result(attempt->row.value(), std::move(result));
    };
    attempt_->open.request = link_.client()->run(command, link_.queued<Result>(take));
    emit activity_changed();
}

void Session::log_attempt() {
    if (const std::shared_ptr<Attempt> attempt = std::exchange(attempt_, nullptr)) {
        const int row = log().append({attempt->command});
        replay_->note_command(row);
        attempt->row = row;
        open_[row] = attempt->open;
    }
}

} // namespace bufscope::ui
