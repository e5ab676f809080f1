// The far end of a remote link. It loads no driver: it starts workers as a local client would, and passes on their
// bytes, their driver calls and how they ended.
#include "client/call_reader.hpp"
#include "client/transport.hpp"
#include "worker/reply_channel.hpp"
#include "worker/worker.hpp"

#include <csignal>
#include <thread>

#include <unistd.h>

namespace bufscope {
namespace {

class RelayedWorker {
public:
    RelayedWorker(ReplyChannel& replies, std::uint64_t channel, const wire::Spawn& spawn)
        : replies_(replies), channel_(channel),
          transport_(start_local_worker(std::filesystem::read_symlink("/proc/self/exe"), spawn, calls_)) {}

    void put(wire::Bytes bytes) { transport_->put(std::move(bytes)); }
    void stop() { thread_.request_stop(); }
    bool ended() const { return ended_; }

private:
    void pass_on(const std::stop_token& stop) {
        const std::stop_callback wake(stop, [this] { transport_->wake(); });
        std::optional<std::span<const std::uint8_t>> bytes;
        while (!stop.stop_requested() && (bytes = transport_->take(std::chrono::milliseconds(100)))) {
            wire::Relayed relayed{transport_->process_id(), calls_.take_delta(false)};
            if (!bytes->empty() || !relayed.calls.records.empty()) {
                replies_.send({channel_, std::move(relayed)}, std::as_bytes(*bytes));
            }
        }
        const Ending ending = transport_->stop();
        replies_.send({channel_, wire::Relayed{transport_->process_id(), calls_.take_delta(true), ending}});
        ended_ = true;
    }

    ReplyChannel& replies_;
    std::uint64_t channel_;
    CallReader calls_{nullptr};
    std::unique_ptr<Transport> transport_;
    std::atomic<bool> ended_ = false;
    std::jthread thread_{[this](const std::stop_token& stop) { pass_on(stop); }};
};

} // namespace

void serve_relay() {
    std::signal(SIGPIPE, SIG_IGN);
    ReplyChannel replies(STDOUT_FILENO);
    wire::Hello hello{.disabled_drivers = WorkerSettings::default_disabled_drivers()};
    hello.drivers = installed_drivers(hello.problems);
    replies.send({0, std::move(hello)});

    std::map<std::uint64_t, RelayedWorker> workers;
    const int status = read_requests(STDIN_FILENO, [&](wire::Request request) {
        const auto found = workers.find(request.id);
        if (const auto* spawn = std::get_if<wire::Spawn>(&request.body)) {
            std::erase_if(workers, [](const auto& entry) { return entry.second.ended(); });
            try {
                workers.try_emplace(request.id, replies, request.id, *spawn);
            } catch (const Error& error) {
                replies.send({request.id, wire::Relayed{.ending = Ending{error.what()}}});
            }
        } else if (found != workers.end() && !found->second.ended()) {
            std::holds_alternative<wire::Pass>(request.body) ? found->second.put(std::move(request.payload))
                                                             : found->second.stop();
        }
    });
    end_worker(status); // Each worker ends with this process, as with any client.
}

} // namespace bufscope
