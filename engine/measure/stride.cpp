// A kernel that copies one word an item, with gaps between the words or from a misaligned start.
#include "measure/data.hpp"
#include "measure/series.hpp"

#include <algorithm>

namespace bufscope::measure {
namespace {

class Strides : public Fixture {
public:
    using Fixture::Fixture;

    /// The stride is a power of two.
    Load copy_words(Measurement& point, std::uint64_t stride_bytes, std::uint64_t offset_bytes) {
        whole_units(bytes_, offset_bytes + stride_bytes);
        const std::uint64_t words = (bytes_ - offset_bytes) / stride_bytes;
        const std::uint64_t span_bytes = words * stride_bytes;
        const std::vector<ProbeCall> calls{{Probe::stride,
                                            target_.poisoned().slice_bytes(offset_bytes, span_bytes),
                                            {(*source_).slice_bytes(offset_bytes, span_bytes)},
                                            words,
                                            stride_bytes / 4}};
        bench_.time(point, [&](const How& how) { return launch_probes(calls, how).report(); });
        point.verified = words_are(*target_, [=, data = host_array<const std::uint32_t>(*data_)](std::uint64_t i) {
            const std::uint64_t into_span = 4 * i - offset_bytes; // Before the span, this wraps to beyond it.
            return into_span < span_bytes && (into_span & (stride_bytes - 1)) == 0 ? data[i] : poison_word;
        });
        const std::uint64_t line_bytes = bench_.device.info().gpu ? 128 : 64;
        return {Path::memory, 4 * words, 8 * words, 2 * words * std::min(stride_bytes, line_bytes)};
    }

private:
    LazyBuffer data_ = host_noise(), source_ = noise(), target_ = blank();
};

} // namespace

SeriesList stride_series(Bench& bench, std::uint64_t bytes) {
    const auto shared = std::make_shared<Strides>(bench, bytes);
    SeriesList list;
    for (const bool strided : {true, false}) {
        for (std::uint64_t setting = 4; setting <= 512; setting *= 2) {
            list.push_back({strided ? "stride" : "offset",
                            measured_by(shared, &Strides::copy_words, strided ? setting : 4, strided ? 0 : setting),
                            setting});
        }
    }
    return list;
}

} // namespace bufscope::measure
