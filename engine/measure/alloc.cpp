// A buffer's life: allocate, fill it twice, free. Drivers allocate lazily, so the first fill bears much of the cost.
#include "measure/series.hpp"

#include <map>

namespace bufscope::measure {
namespace {

class Allocations : public Fixture {
public:
    enum Step : std::size_t { allocate, first_touch, second_touch, release };

    using Fixture::Fixture;

    Load step(Measurement& point, Kind kind, Step which) {
        if (!cycles_.contains(kind)) {
            Cycle cycle;
            cycle.steps = bench_.time_steps([&](bool warm_up) { return run_cycle(cycle, kind, warm_up); });
            cycles_.emplace(kind, std::move(cycle));
        }
        const Cycle& cycle = cycles_.at(kind);
        bench_.take_steps(point, cycle.steps, {which});
        point.verified = cycle.verified;
        if (which == allocate || which == release) {
            return {};
        }
        point.route = cycle.fill_route;
        return {which == second_touch ? Path::memory : Path::none, bytes_, bytes_};
    }

private:
    struct Cycle {
        Steps steps;
        Route fill_route = Route::driver;
        bool verified = true;
    };

    std::vector<double> run_cycle(Cycle& cycle, Kind kind, bool check) const {
        std::optional<AnyBuffer> buffer;
        std::vector times{time_ns([&] { buffer = AnyBuffer({}, {bytes_}, {.on = bench_.device, .kind = kind}); })};
        for (const std::array pattern : {std::array{std::byte{0x1d}}, {std::byte{0xc4}}}) {
            times.push_back(time_ns([&] { cycle.fill_route = fill_bytes(*buffer, pattern).report().route; }));
            cycle.verified = cycle.verified && (!check || repeats_pattern(*buffer, pattern));
        }
        times.push_back(time_ns([&] { buffer.reset(); }));
        return times;
    }

    std::map<Kind, Cycle> cycles_;
};

} // namespace

SeriesList alloc_series(Bench& bench, std::uint64_t bytes) {
    const auto shared = std::make_shared<Allocations>(bench, bytes);
    return {{"allocate", measured_by(shared, &Allocations::step, Kind::ordinary, Allocations::allocate)},
            {"first touch", measured_by(shared, &Allocations::step, Kind::ordinary, Allocations::first_touch)},
            {"second touch", measured_by(shared, &Allocations::step, Kind::ordinary, Allocations::second_touch)},
            {"free", measured_by(shared, &Allocations::step, Kind::ordinary, Allocations::release)},
            {"allocate pinned", measured_by(shared, &Allocations::step, Kind::pinned, Allocations::allocate)},
            {"free pinned", measured_by(shared, &Allocations::step, Kind::pinned, Allocations::release)}};
}

} // namespace bufscope::measure
