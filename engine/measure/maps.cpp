#include "measure/maps.hpp"

#include "measure/data.hpp"

#include <algorithm>
#include <cstring>

namespace bufscope::measure {
namespace {

/// Reads every byte, on one thread, as a program that mapped them would.
std::uint64_t checksum(std::span<const std::byte> bytes) {
    using Pair [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]] = std::uint64_t;
    Pair sums{};
    const auto* pairs = reinterpret_cast<const Pair*>(bytes.data());
    for (std::size_t i = 0; i + 4 <= bytes.size() / 16; i += 4) {
        sums += (pairs[i] + pairs[i + 1]) + (pairs[i + 2] + pairs[i + 3]);
    }
    for (const std::byte byte : bytes.last(bytes.size() % 64)) {
        sums[0] += std::to_integer<std::uint64_t>(byte);
    }
    return sums[0] + sums[1];
}

} // namespace

MapCycles::MapCycles(Bench& bench, const AnyBuffer& mapped, const AnyBuffer& source, const AnyBuffer& expected,
                     const AnyBuffer& spare) {
    const std::uint64_t right_sum = checksum(host_bytes(expected));
    steps_ = bench.time_steps([&](bool warm_up) {
        copy(source, mapped); // Or a driver could keep its last mapping.
        std::optional<Mapping> mapping;
        const double map_ns = time_ns([&] { mapping.emplace(mapped, MapMode::read); });
        const std::span<const std::byte> bytes = mapping->bytes();
        const double touch_ns = time_ns([&] { verified_ = checksum(bytes) == right_sum && verified_; });
        if (warm_up) {
            report_ = mapping->event().report();
            verified_ = verified_ && std::memcmp(bytes.data(), host_bytes(expected).data(), bytes.size()) == 0;
        }
        // An emulated map's host memory goes with the mapping, and that is part of the cost.
        return std::vector{map_ns, touch_ns, time_ns([&] {
                               mapping->unmap();
                               mapping.reset();
                           })};
    });
    if (report_.route == Route::driver) {
        // Drivers do not say whether they copy.
        const auto read_ns = [&] { return time_ns([&] { read(source, spare, {.via = Route::driver}); }); };
        if (median(steps_.samples_ns[0]) < std::min(read_ns(), read_ns()) / 4) {
            report_.route = Route::zero_copy;
            report_.notes.emplace_back("it took under a quarter of a read, so no bytes can have moved");
        }
    }
}

Load MapCycles::take(Bench& bench, Measurement& point, MapPart part) const {
    if (part == MapPart::map_and_unmap) {
        bench.take_steps(point, steps_, {0, 2});
    } else {
        bench.take_steps(point, steps_, {static_cast<std::size_t>(part)});
    }
    point.verified = verified_;
    if (part == MapPart::touch) {
        point.route = Route::kernel;
        point.notes = {{"one host thread reads every mapped byte"}};
        return {bench.device.info().unified_memory ? Path::memory : Path::none, point.bytes, point.bytes};
    }
    point.route = report_.route;
    if (part == MapPart::unmap) {
        point.notes = {{"no bytes move after a map for reading"}};
        return {};
    }
    point.take_notes(report_);
    return over_bus(point.bytes);
}

} // namespace bufscope::measure
