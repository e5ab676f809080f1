// Write, kernel and read, cut into chunks that take turns on several queues.
#include "measure/data.hpp"
#include "measure/series.hpp"

#include <bufscope/observer.hpp>

#include <fmt/core.h>

namespace bufscope::measure {
namespace {

class Pipeline : public Fixture {
public:
    using Fixture::Fixture;

    Load run(Measurement& point, std::size_t queue_count, std::uint64_t chunk_count) {
        const std::uint64_t used = whole_units(bytes_, 4 * chunk_count);
        const std::uint64_t chunk_bytes = used / chunk_count;
        const AnyBuffer input = *input_, output = output_.poisoned();
        // OpenCL leaves it undefined what happens when two queues write one buffer, so each chunk has its own.
        std::vector<AnyBuffer> chunks;
        while (chunks.size() < chunk_count) {
            chunks.push_back(*LazyBuffer(bench_.device, chunk_bytes));
        }
        std::vector<Queue> queues;
        while (queues.size() < queue_count) {
            queues.emplace_back(bench_.device);
        }
        // On a GPU the kernel then takes about as long as a transfer. It is fixed, so that runs compare.
        const std::uint64_t steps = bench_.device.info().gpu ? 512 : 2;
        const auto pass = [&] {
            const ObserverScope untimed(nullptr); // Time stamps on every chunk would slow it.
            for (std::size_t i = 0; i < chunks.size(); ++i) {
                const How how{.via = Route::driver, .blocking = false, .queue = queues[i % queues.size()]};
                write(chunks[i], input.slice_bytes(i * chunk_bytes, chunk_bytes), how);
                churn(chunks[i], steps, how);
                read(chunks[i], output.slice_bytes(i * chunk_bytes, chunk_bytes), how);
            }
            for (const Queue& queue : queues) {
                queue.finish();
            }
        };
        bench_.time(point, [&](const How&) { return Report{.host_ns = static_cast<std::int64_t>(time_ns(pass))}; },
                    {.host_clock = true, .operations = 1});
        point.verified = words_are(output.slice_bytes(0, used),
                                   [words = host_array<const std::uint32_t>(input),
                                    expected = ChurnResult(steps)](std::uint64_t i) { return expected(words[i]); });
        return {Path::none, used, 4 * used};
    }

private:
    LazyBuffer input_ = noise(Kind::pinned), output_ = blank(Kind::pinned);
};

} // namespace

SeriesList overlap_series(Bench& bench, std::uint64_t bytes) {
    const auto shared = std::make_shared<Pipeline>(bench, bytes);
    SeriesList list;
    for (const std::size_t queues : {1, 2, 4}) {
        for (std::uint64_t chunks = 1; chunks <= 64; chunks *= 2) {
            list.push_back({fmt::format("{} queue{}", queues, queues == 1 ? "" : "s"),
                            measured_by(shared, &Pipeline::run, queues, chunks), chunks});
        }
    }
    return list;
}

} // namespace bufscope::measure
