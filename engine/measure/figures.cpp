#include "measure/figures.hpp"

#include "core/experiments.hpp"

#include <fmt/core.h>

namespace bufscope::measure {
namespace {

bool crosses_bus(const Load& load) {
    return load.path == Path::bus || load.path == Path::bus_both_ways;
}

bool is_cached(const Load& load, const Conditions& conditions) {
    if (crosses_bus(load)) {
        // Where the device shares the host's memory, both sides pass through its cache.
        return conditions.unified_memory && 2 * load.traffic_bytes <= conditions.cache_bytes;
    }
    return load.path == Path::memory && load.footprint_bytes.value_or(load.traffic_bytes) <= conditions.cache_bytes;
}

void add_share(Measurement& point, const Load& load, const Conditions& conditions) {
    std::optional<double> peak = load.path == Path::memory ? conditions.memory_gbps : std::nullopt;
    if (crosses_bus(load) && conditions.bus_gbps && !conditions.unified_memory) {
        peak = *conditions.bus_gbps * (load.path == Path::bus_both_ways ? 2 : 1);
    }
    if (!peak) {
        return;
    }
    point.peak_share = *point.traffic_gbps / *peak;
    if (*point.peak_share > 1) {
        point.notes.push_back(
            Note::of(Note::Sort::above_peak,
                     fmt::format(" of {:.0f} GB/s, so {}", *peak,
                                 load.path == Path::memory ? "a cache must have served some of it"
                                                           : "not all of it can have crossed PCI Express")));
    }
}

} // namespace

void add_figures(Measurement& point, const Load& load, const Conditions& conditions) {
    if (point.route == Route::zero_copy) {
        point.notes.push_back({std::string(note::zero_copy)});
    } else {
        point.fits_in_cache = is_cached(load, conditions);
        if (point.fits_in_cache) {
            point.notes.push_back({std::string(note::in_cache)});
        }
        if (load.payload_bytes != 0 && *point.median_ns > 0) {
            point.gbps = static_cast<double>(load.payload_bytes) / *point.median_ns;
            point.traffic_gbps = static_cast<double>(load.traffic_bytes) / *point.median_ns;
            add_share(point, load, conditions);
        }
    }
    if (!conditions.throttled.empty()) {
        point.notes.push_back(Note::of(Note::Sort::throttled, " " + conditions.throttled));
    }
    if (!conditions.busy.empty()) {
        point.notes.push_back(Note::of(Note::Sort::busy, ": " + conditions.busy));
    }
    if (!point.verified) {
        point.notes.push_back({std::string(note::wrong_data)});
    }
}

} // namespace bufscope::measure
