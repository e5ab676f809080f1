#pragma once

#include "log/replay_plan.hpp"
#include "session/model/session.hpp"

#include <QSet>

#include <deque>

namespace bufscope::ui {

/// Takes the worker to any row of the log: forward by running rows again, and back by doing so in a new worker.
/// It adds no row, and changes none that has ended.
class Replay : public QObject {
    Q_OBJECT
public:
    /// Why a replay waits for the user's word.
    struct Question {
        int row = 0;
        std::optional<std::chrono::nanoseconds> estimate; ///< If it is slow.
        QStringList losses;
        bool other_devices = false; ///< The row ran before the session turned to those that it has now.
    };
    struct Outcome {
        enum class End { arrived, cancelled, lost };

        End end = End::arrived;
        int target = 0;
        bool recovery = false; ///< It began without a worker.
        QStringList caveats = {};
    };

    explicit Replay(Session& session);

    const History& history() const { return history_; }
    /// False while a command or a measurement runs.
    bool possible() const;
    /// `arrived` is called only if it gets there. During another replay, this one follows that.
    void go_to(int row, QObject* receiver = nullptr, std::function<void()> arrived = {});
    void undo();
    void redo();
    /// Goes where the lost worker stood, or was heading.
    void recover();
    /// Stops at the last row that has been replayed.
    void cancel();

    const std::optional<Question>& question() const { return question_; }
    void answer(bool go_on);
    /// A replay that is expected to take longer is asked about.
    void set_patience(std::chrono::nanoseconds patience) { patience_ = patience; }

    /// Where the worker stands, or will once the replays that have been asked for are done.
    int destination() const;
    std::size_t steps_done() const { return next_; }
    std::size_t steps() const { return plan_.steps.size(); }
    const Outcome& outcome() const { return outcome_; }

signals:
    void question_changed();
    void ended();
    /// A command was given with rows ahead, which are now set aside. `end` is the last of them.
    void branched(int end);

private:
    friend class Session;

    struct Wish {
        int row = 0;
        QPointer<QObject> receiver;
        std::function<void()> arrived;
    };
    struct Unfinished {
        int row = 0;
        bool genuine = false; ///< Rather than a stand-in.
        std::optional<int> due;
    };

    // What the session tells and asks.
    Numbering& numbering() { return numbering_; }
    void note_command(int row);
    void note_result(int row, bool first);
    void begin_anew();
    void forget_worker();
    void take_loss();
    void take_completion(RequestId request, Result result);
    void conclude();

    /// The row from which the present worker can go on to this one; -1 if it takes a new worker.
    int start_for(int row) const;
    void begin(int start, ReplayPlan plan);
    void advance();
    void send(const Command& command, bool genuine);
    void take(const Result& result, bool genuine);
    void finish(Outcome::End end);

    Session& session_;
    History history_;
    Numbering numbering_;
    std::chrono::nanoseconds patience_ = std::chrono::seconds(3);
    std::optional<Question> question_;
    QSet<QString> accepted_losses_;
    Wish wish_;
    std::optional<Wish> next_wish_;

    ReplayPlan plan_;
    std::size_t next_ = 0;
    int reached_ = -1;
    bool in_step_ = false;
    bool cancelling_ = false;
    std::deque<Command> stand_ins_;
    std::optional<RequestId> request_;
    std::map<RequestId, Unfinished> unfinished_;
    std::map<int, int> awaited_; ///< How much replayed work has yet to end that had ended by each row.
    QTimer waiting_;
    QStringList failures_;
    std::uint64_t failure_count_ = 0;
    Outcome outcome_;
};

} // namespace bufscope::ui
