#include "bench_worker.hpp"

#include "long_work.hpp"

#include <fmt/core.h>

#include <atomic>

namespace bufscope::cli {

std::optional<Failure> measure_in_worker(const Options& options, const Discovery& discovery,
                                         const std::vector<BenchRequest>& requests, const std::string& activity,
                                         std::vector<Measurement>& points) {
    std::atomic<double> share = 0;
    std::optional<Failure> failure;
    const auto progress = [&](RequestId, std::uint64_t done, std::uint64_t total) {
        share = total > 0 ? static_cast<double>(done) / static_cast<double>(total) : share.load();
    };
    Client client(options.worker, discovery, requests.front().device, {.progress = progress});
    for (std::size_t i = 0; i < requests.size() && !failure && !interrupted(); ++i) {
        share = 0;
        const auto outcome = std::make_shared<std::promise<std::optional<Failure>>>();
        std::future<std::optional<Failure>> answer = outcome->get_future();
        const RequestId id = client.bench(
            requests[i], [&](Measurement point) { points.push_back(std::move(point)); },
            [outcome](std::optional<Failure> last) { outcome->set_value(std::move(last)); });
        failure = await_end(client, id, std::move(answer), [&] {
            const double done = (static_cast<double>(i) + share) / static_cast<double>(requests.size());
            show_progress(fmt::format("{} {:.0f}%  (Ctrl+C keeps what is done)", activity, 100 * done));
        });
    }
    show_progress("");
    return interrupted() ? interruption() : failure;
}

} // namespace bufscope::cli
