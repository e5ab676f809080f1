// The host's form of kernels/probe.h.
#include "backends/host/loops.hpp"
#include "backends/host/parallel.hpp"
#include "backends/seam.hpp"
#include "core/amount.hpp"

#include <algorithm>
#include <numeric>

namespace bufscope::backend::host {
namespace {

using FourFloats [[gnu::vector_size(16)]] = float;

template <class Formula>
void stream_vectors(const ProbeTask& task, Formula formula) {
    in_parallel(task.count, 2 * sizeof(FourFloats), [&](std::uint64_t first, std::uint64_t count) {
        // Volatile, or the compiler would turn the copy into memcpy, which may bypass the cache as the others cannot.
        volatile auto* target = host_pointer<FourFloats>(task.target);
        const auto* a = host_pointer<FourFloats>(task.first);
        const auto* b = host_pointer<FourFloats>(task.second);
        for (std::uint64_t i = first; i < first + count; ++i) {
            target[i] = formula(a[i], b[i]);
        }
    });
}

void dot_tiles(const ProbeTask& task) {
    const auto* a = host_pointer<FourFloats>(task.first);
    const auto* b = host_pointer<FourFloats>(task.second);
    const std::uint64_t tile_bytes = 2 * task.step * sizeof(FourFloats);
    in_parallel(divide_up(task.count, task.step), tile_bytes, [&](std::uint64_t first, std::uint64_t count) {
        for (std::uint64_t tile = first; tile < first + count; ++tile) {
            // Two sums, so that one addition need not wait for the last.
            FourFloats even{}, odd{};
            const std::uint64_t end = std::min(task.count, (tile + 1) * task.step);
            std::uint64_t i = tile * task.step;
            for (; i + 1 < end; i += 2) {
                even += a[i] * b[i];
                odd += a[i + 1] * b[i + 1];
            }
            even += i < end ? odd + a[i] * b[i] : odd;
            host_pointer<float>(task.target)[tile] = even[0] + even[1] + even[2] + even[3];
        }
    });
}

void copy_strided(const ProbeTask& task) {
    const std::uint64_t touched_bytes = std::min<std::uint64_t>(4 * task.step, 64);
    in_parallel(task.count, 2 * touched_bytes, [&task](std::uint64_t first, std::uint64_t count) {
        volatile auto* target = host_pointer<std::uint32_t>(task.target);
        const auto* source = host_pointer<std::uint32_t>(task.first);
        for (std::uint64_t step = task.step, i = first * step; i < (first + count) * step; i += step) {
            target[i] = source[i];
        }
    });
}

void chase_ring(const ProbeTask& task) {
    const auto* ring = host_pointer<std::uint32_t>(task.first);
    std::uint32_t at = *host_pointer<std::uint32_t>(task.target);
    for (std::uint64_t i = 0; i < task.count; ++i) {
        at = ring[at];
    }
    *host_pointer<std::uint32_t>(task.target) = at;
}

void churn_words(const ProbeTask& task) {
    in_parallel(task.count, 4 * task.step, [&task](std::uint64_t first, std::uint64_t count) {
        for (std::uint32_t& word : std::span(host_pointer<std::uint32_t>(task.target) + first, count)) {
            for (std::uint64_t i = 0; i < task.step; ++i) {
                word = word * churn_factor + 1;
            }
        }
    });
}

} // namespace

void perform(const ProbeTask& task) {
    using Vector = const FourFloats&;
    switch (task.probe) {
    case Probe::copy:
        return stream_vectors(task, [](Vector a, Vector) { return a; });
    case Probe::scale:
        return stream_vectors(task, [](Vector a, Vector) { return 2 * a; });
    case Probe::add:
        return stream_vectors(task, [](Vector a, Vector b) { return a + b; });
    case Probe::triad:
        return stream_vectors(task, [](Vector a, Vector b) { return a + 2 * b; });
    case Probe::dot:
        return dot_tiles(task);
    case Probe::sum:
        *host_pointer<float>(task.target) = static_cast<float>(
            std::accumulate(host_pointer<float>(task.first), host_pointer<float>(task.first) + task.count, 0.0));
        return;
    case Probe::stride:
        return copy_strided(task);
    case Probe::chase:
        return chase_ring(task);
    case Probe::churn:
        return churn_words(task);
    }
}

} // namespace bufscope::backend::host
