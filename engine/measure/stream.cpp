// McCalpin's four STREAM kernels and a dot product, on random floats.
#include "backends/host/parallel.hpp"
#include "core/amount.hpp"
#include "measure/data.hpp"
#include "measure/series.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace bufscope::measure {
namespace {

constexpr std::uint64_t vector_bytes = 16;

class Stream : public Fixture {
public:
    using Fixture::Fixture;

    /// The probe gives `a_weight` · a + `b_weight` · b.
    Load elementwise(Measurement& point, Probe probe, float a_weight, float b_weight) {
        const std::uint64_t used = whole_units(bytes_, vector_bytes);
        const AnyBuffer target = target_.poisoned().slice_bytes(0, used);
        const std::vector<ProbeCall> calls{{probe, target, {*a_, *b_}, used / vector_bytes}};
        bench_.time(point, [&](const How& how) { return launch_probes(calls, how).report(); });
        point.verified = words_are(
            target, [a = host_array<const float>(*host_a_), b = host_array<const float>(*host_b_), a_weight, b_weight](
                        std::uint64_t i) { return std::bit_cast<std::uint32_t>(a_weight * a[i] + b_weight * b[i]); });
        return {Path::memory, used, (b_weight == 0 ? 2 : 3) * used};
    }

    /// A second kernel adds up the tiles' sums, and is timed with the first.
    Load dot(Measurement& point) {
        const std::uint64_t vectors = whole_units(bytes_, vector_bytes) / vector_bytes;
        // Enough tiles to occupy a large GPU, and few enough for one group to add up quickly.
        const std::uint64_t tile = std::clamp<std::uint64_t>(round_up(vectors / 2048, 256), 256, 8192);
        const std::uint64_t tiles = divide_up(vectors, tile);
        const AnyBuffer sums = *LazyBuffer(bench_.device, 4 * tiles), total = *LazyBuffer(bench_.device, 4);
        const std::vector<ProbeCall> calls{{Probe::dot, sums, {*a_, *b_}, vectors, tile},
                                           {Probe::sum, total, {sums}, tiles}};
        bench_.time(point, [&](const How& how) { return launch_probes(calls, how).report(); });
        const std::vector<double> expected = tile_sums(4 * vectors, 4 * tile);
        // The order of the additions is the device's. A tile's tolerance is about one of its products.
        point.verified = are_near(sums, expected, 5e-5) &&
                         are_near(total, {std::accumulate(expected.begin(), expected.end(), 0.0)}, 1e-3);
        return {Path::memory, vectors * vector_bytes, 2 * vectors * vector_bytes};
    }

private:
    std::vector<double> tile_sums(std::uint64_t floats, std::uint64_t tile_floats) {
        const std::span a = host_array<const float>(*host_a_), b = host_array<const float>(*host_b_);
        std::vector<double> sums(divide_up(floats, tile_floats));
        backend::host::in_parallel(sums.size(), 8 * tile_floats, [&](std::uint64_t first, std::uint64_t count) {
            for (std::uint64_t tile = first; tile < first + count; ++tile) {
                const std::uint64_t start = tile * tile_floats, end = std::min(floats, start + tile_floats);
                sums[tile] = std::inner_product(a.data() + start, a.data() + end, b.data() + start, 0.0);
            }
        });
        return sums;
    }

    static bool are_near(const AnyBuffer& buffer, const std::vector<double>& expected, double tolerance) {
        std::vector<float> found(expected.size());
        read_bytes(buffer, std::as_writable_bytes(std::span(found)));
        return std::ranges::equal(found, expected,
                                  [=](double got, double right) { return std::abs(got - right) <= tolerance * right; });
    }

    LazyBuffer floats(const Device& device, std::uint64_t seed) const {
        return {device, bytes_, Kind::ordinary, Scalar::f32, seed};
    }

    LazyBuffer a_ = floats(bench_.device, 1), b_ = floats(bench_.device, 2);
    LazyBuffer host_a_ = floats(Device::host(), 1), host_b_ = floats(Device::host(), 2), target_ = blank();
};

} // namespace

SeriesList stream_series(Bench& bench, std::uint64_t bytes) {
    const auto shared = std::make_shared<Stream>(bench, bytes);
    return {{"copy", measured_by(shared, &Stream::elementwise, Probe::copy, 1.0F, 0.0F)},
            {"scale", measured_by(shared, &Stream::elementwise, Probe::scale, 2.0F, 0.0F)},
            {"add", measured_by(shared, &Stream::elementwise, Probe::add, 1.0F, 1.0F)},
            {"triad", measured_by(shared, &Stream::elementwise, Probe::triad, 1.0F, 2.0F)},
            {"dot", measured_by(shared, &Stream::dot)}};
}

} // namespace bufscope::measure
