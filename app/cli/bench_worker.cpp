#include "bench_worker.hpp"

#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include <unistd.h>

namespace bufscope::cli {
namespace {

constexpr std::chrono::milliseconds poll_interval(100);
/// A driver call cannot be stopped, so a worker that has not answered a cancel by then is killed.
constexpr int polls_after_cancel = 20;

std::atomic<bool> interrupt_seen = false;

} // namespace

void catch_interrupt() {
    struct sigaction action = {};
    action.sa_handler = [](int) { interrupt_seen = true; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    sigaction(SIGINT, &action, nullptr);
}

bool interrupted() {
    return interrupt_seen;
}

void rest(std::chrono::milliseconds duration) {
    for (; duration.count() > 0 && !interrupt_seen; duration -= poll_interval) {
        std::this_thread::sleep_for(poll_interval);
    }
}

std::optional<Failure> measure_in_worker(const Options& options, const Discovery& discovery,
                                         const std::vector<BenchRequest>& requests, const std::string& activity,
                                         std::vector<Measurement>& points) {
    const bool terminal = isatty(STDERR_FILENO) != 0;
    std::atomic<double> share = 0;
    std::optional<Failure> failure;
    const auto progress = [&](RequestId, std::uint64_t done, std::uint64_t total) {
        share = total > 0 ? static_cast<double>(done) / static_cast<double>(total) : share.load();
    };
    Client client(options.worker, discovery, requests.front().device, {.progress = progress});
    for (std::size_t i = 0; i < requests.size() && !failure && !interrupt_seen; ++i) {
        share = 0;
        const auto outcome = std::make_shared<std::promise<std::optional<Failure>>>();
        std::future<std::optional<Failure>> answer = outcome->get_future();
        const RequestId id = client.bench(
            requests[i], [&](Measurement point) { points.push_back(std::move(point)); },
            [outcome](std::optional<Failure> last) { outcome->set_value(std::move(last)); });
        for (int patience = polls_after_cancel; patience > 0;) {
            if (answer.wait_for(poll_interval) == std::future_status::ready) {
                failure = answer.get();
                break;
            }
            if (interrupt_seen && patience-- == polls_after_cancel) {
                client.cancel(id);
            }
            if (terminal) {
                const double done = (static_cast<double>(i) + share) / static_cast<double>(requests.size());
                fmt::print(stderr, "\r{} {:.0f}%  (Ctrl+C keeps what is done)\x1b[K", activity, 100 * done);
            }
        }
    }
    if (terminal) {
        fmt::print(stderr, "\r\x1b[K");
    }
    return interrupt_seen ? Failure{ErrorCode::cancelled, "interrupted, so the results are those up to then"} : failure;
}

} // namespace bufscope::cli
