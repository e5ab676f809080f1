// A buffer's life: allocate, fill it twice, free. Drivers allocate lazily, so the first fill bears much of the cost.
#include "measure/series.hpp"

#include <map>

namespace bufscope::measure {
namespace {

class Lives {
public:
    enum Step : std::size_t { allocate, first_touch, second_touch, release };

    Lives(Bench& bench, std::uint64_t bytes) : bench_(bench), bytes_(bytes) {}

    Load step(Measurement& point, Kind kind, Step which) {
        if (!lives_.contains(kind)) {
            Life life;
            life.steps = bench_.time_steps([&](bool warm_up) { return live(life, kind, warm_up); });
            lives_.emplace(kind, std::move(life));
        }
        const Life& life = lives_.at(kind);
        bench_.take_steps(point, life.steps, {which});
        point.verified = life.verified;
        if (which == allocate || which == release) {
            return {};
        }
        point.route = life.fill_route;
        return {which == second_touch ? Path::memory : Path::none, bytes_, bytes_};
    }

private:
    struct Life {
        Steps steps;
        Route fill_route = Route::driver;
        bool verified = true;
    };

    std::vector<double> live(Life& life, Kind kind, bool check) const {
        std::optional<AnyBuffer> buffer;
        std::vector times{time_ns([&] { buffer = AnyBuffer({}, {bytes_}, {.on = bench_.device, .kind = kind}); })};
        for (const std::array pattern : {std::array{std::byte{0x1d}}, {std::byte{0xc4}}}) {
            times.push_back(time_ns([&] { life.fill_route = fill_bytes(*buffer, pattern).report().route; }));
            life.verified = life.verified && (!check || repeats_pattern(*buffer, pattern));
        }
        times.push_back(time_ns([&] { buffer.reset(); }));
        return times;
    }

    Bench& bench_;
    std::uint64_t bytes_;
    std::map<Kind, Life> lives_;
};

} // namespace

SeriesList alloc_series(Bench& bench, std::uint64_t bytes) {
    const auto shared = std::make_shared<Lives>(bench, bytes);
    return {{"allocate", measured_by(shared, &Lives::step, Kind::ordinary, Lives::allocate)},
            {"first touch", measured_by(shared, &Lives::step, Kind::ordinary, Lives::first_touch)},
            {"second touch", measured_by(shared, &Lives::step, Kind::ordinary, Lives::second_touch)},
            {"free", measured_by(shared, &Lives::step, Kind::ordinary, Lives::release)},
            {"allocate pinned", measured_by(shared, &Lives::step, Kind::pinned, Lives::allocate)},
            {"free pinned", measured_by(shared, &Lives::step, Kind::pinned, Lives::release)}};
}

} // namespace bufscope::measure
