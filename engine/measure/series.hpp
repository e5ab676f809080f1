// What each experiment measures at one size. core/experiments.cpp names the series.
#pragma once

#include "measure/bench.hpp"
#include "measure/data.hpp"
#include "measure/figures.hpp"

namespace bufscope::measure {

struct Series {
    std::string name;
    /// Times the point and checks its data. An Error makes it a skip.
    std::function<Load(Measurement& point)> measure;
    std::optional<std::uint64_t> setting = {};
};

/// Listing is cheap. The series of a list share buffers, which are made on first use and freed with the list.
using SeriesList = std::vector<Series>;

SeriesList transfer_series(Bench& bench, std::uint64_t bytes);
SeriesList duplex_series(Bench& bench, std::uint64_t bytes);
SeriesList overlap_series(Bench& bench, std::uint64_t bytes);
SeriesList peers_series(Bench& bench, std::uint64_t bytes);
SeriesList copy_series(Bench& bench, std::uint64_t bytes);
SeriesList stream_series(Bench& bench, std::uint64_t bytes);
SeriesList stride_series(Bench& bench, std::uint64_t bytes);
SeriesList latency_series(Bench& bench, std::uint64_t bytes);
SeriesList alloc_series(Bench& bench, std::uint64_t bytes);
SeriesList managed_series(Bench& bench, std::uint64_t bytes);

/// The base of what the series of one list share.
class Fixture {
public:
    Fixture(Bench& bench, std::uint64_t bytes) : bench_(bench), bytes_(bytes) {}

protected:
    /// Buffers of the list's size. Noise is the same wherever it lies.
    LazyBuffer noise(Kind kind = Kind::ordinary) const { return {bench_.device, bytes_, kind, Scalar::u64}; }
    LazyBuffer host_noise() const { return {Device::host(), bytes_, Kind::ordinary, Scalar::u64}; }
    LazyBuffer blank(Kind kind = Kind::ordinary) const { return {bench_.device, bytes_, kind}; }

    Bench& bench_;
    std::uint64_t bytes_;
};

/// The measuring function that calls a member of a list's fixture.
template <class Shared, class Member, class... Choices>
std::function<Load(Measurement&)> measured_by(const std::shared_ptr<Shared>& shared, Member member,
                                              const Choices&... choices) {
    return [=](Measurement& point) { return (*shared.*member)(point, choices...); };
}

/// Copies noise within a device, by the route and the kernel's shape in `way`.
Load time_copy(Bench& bench, Measurement& point, const AnyBuffer& source, const AnyBuffer& target, const How& way);

} // namespace bufscope::measure
