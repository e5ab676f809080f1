#pragma once

#include "session/model/buffer_source.hpp"
#include "session/model/worker_link.hpp"

#include <QPointer>
#include <QTimer>

namespace bufscope::ui {

class Replay;

/// The source that has a worker behind it, and can send it commands.
class Session : public BufferSource {
    Q_OBJECT
public:
    /// `suspended`: the worker has been ended, so that another process can have a card in exclusive mode.
    enum class State { starting, ready, lost, failed_to_start, suspended };
    /// The session stays suspended for as long as a copy of this exists.
    using Suspension = std::shared_ptr<void>;
    using Reply = std::function<void(const Result&)>;

    /// `device` is a spelling, or empty for the usual starting device.
    Session(WorkerSettings settings, std::string device, QObject* parent = nullptr);
    ~Session() override;

    /// Starts a worker with nothing in it, in place of the present one.
    void start();
    /// The same, after asking the drivers again with these settings.
    void start_with(WorkerSettings settings);
    /// Ends the worker, and calls `gone` once it has let go of its devices. Afterwards a new one replays the log.
    void suspend(QObject* receiver, std::function<void(Suspension)> gone);
    /// Logs and runs a command. After going back, one that changes anything sets the rows ahead aside.
    /// By the time of `reply`, the inventory shows its effect. While a new worker starts, the command waits for it.
    /// While the session `lacks_device`, `use` starts it.
    void run(const Command& command, QObject* receiver = nullptr, Reply reply = {});
    /// For a command that the window gives by itself. If it is refused, it has changed nothing, and gets no row.
    void attempt(const Command& command, QObject* receiver, Reply reply);
    /// For a long series of commands: `reply` comes with the result, and the inventory follows only now and then.
    void run_in_series(const Command& command, QObject* receiver, Reply reply);
    /// Calls `then` once the inventory shows every command that has ended.
    void catch_up(QObject* receiver, std::function<void()> then);
    void preview(const Command& command, QObject* receiver, Reply reply);
    void peek(const PeekRequest& request, QObject* receiver, std::function<void(Peek)> reply) override;
    RequestId query(const Query& request, QObject* receiver, std::function<void(Answer)> reply) override;
    void cancel_query(RequestId request) override;
    void measure(const BenchRequest& request);
    /// Cancels the measurement, the commands that have not ended, any script and any replay.
    void cancel();

    State state() const { return state_; }
    /// It failed to start because its device could not be found.
    bool lacks_device() const { return state_ == State::failed_to_start && lacks_device_; }
    bool ready() const override { return state_ == State::ready; }
    /// The state is `starting` meanwhile, and the inventory is that of before.
    bool replaying() const { return replaying_; }
    bool measuring() const override { return measurement_.has_value(); }
    bool busy() const override { return !open_.empty() || !held_.empty() || attempt_ || measuring() || replaying(); }
    /// What the worker is doing, while `busy()`.
    QString activity() const;
    /// Why the state is `lost` or `failed_to_start`.
    const Loss& loss() const { return loss_; }
    int worker_process_id() const;
    /// How many peeks and queries have been sent.
    std::uint64_t looks() const { return looks_; }

    /// With these two, a page starts workers of its own.
    const WorkerSettings& settings() const { return link_.settings(); }
    const std::optional<Discovery>& discovery() const { return discovery_; }
    const Catalog& catalog() const override;
    /// Only for show, until there is a `discovery()`.
    const DiscoveryProgress& found_so_far() const { return found_so_far_; }
    bool is_remote() const override { return static_cast<bool>(settings().remote); }
    Session* session() override { return this; }
    /// Goes to any row of the log.
    Replay& replay() const { return *replay_; }

signals:
    void driver_answered();
    /// There is a new `discovery()`, whose ids may mean other devices.
    void devices_found();
    void progressed(double fraction);
    void measured(const bufscope::Measurement& point);

private:
    friend class Replay;

    struct OpenCommand {
        RequestId request = 0;
        Reply reply;
        bool in_series = false;
    };
    struct Attempt {
        Command command;
        OpenCommand open;
        std::optional<int> row = {};
    };
    /// What waits for one inventory.
    struct Batch {
        std::vector<int> rows;
        std::vector<std::function<void()>> callbacks;
        bool urgent = false;
    };

    void drop_worker(std::function<void()> gone);
    void discover_and_launch();
    void launch_worker();
    /// Sends the commands that waited for the worker, or else fails them.
    void release_held(const std::optional<Failure>& failure);
    void stop_with(State state, Loss loss);
    void send(const Command& command, Reply reply, bool in_series);
    void take_result(int row, Result result);
    void settle_soon(int row, bool urgent);
    void ask_for_inventory();
    /// Gives what had waited for it.
    Batch take_inventory(Inventory inventory);
    void settle(const Batch& batch);
    void end_measurement(const std::optional<Failure>& failure);
    void abandon_work(const Failure& failure);
    Failure not_ready() const;
    /// Gives an answer for want of a worker. A short replay holds it back, so that no view flickers.
    void decline(std::function<void()> answer);
    void release_declined();

    // In session_attempt.cpp.
    /// Gives the attempt that is under way its row now, so that the log keeps the worker's order.
    void log_attempt();

    // In session_replay.cpp.
    void resume();
    void begin_replay(bool restart);
    void end_replay();

    std::string device_;
    std::optional<DeviceInfo> former_device_; ///< What `device_` meant before the drivers were asked again.
    std::optional<Discovery> discovery_;
    int first_row_on_these_devices_ = 0;
    DiscoveryProgress found_so_far_;
    std::vector<std::pair<Command, Reply>> held_;
    State state_ = State::starting;
    bool replaying_ = false;
    bool lacks_device_ = false;
    std::weak_ptr<void> suspension_;
    Loss loss_;
    std::unique_ptr<Replay> replay_;
    std::map<int, OpenCommand> open_;
    std::shared_ptr<Attempt> attempt_;
    std::map<RequestId, int> pending_rows_;
    Batch waiting_;
    std::optional<Batch> asked_;
    QTimer inventory_rest_;
    QTimer replay_grace_;
    std::vector<std::function<void()>> declined_;
    std::optional<RequestId> measurement_;
    std::uint64_t looks_ = 0;
    WorkerLink link_; ///< Last, so that no callback outlives the rest.
};

} // namespace bufscope::ui
