// The five operations by size. docs/performance.md gives the method.
#include "measure/run.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/trace.hpp"
#include "measure/sampling.hpp"

#include <bufscope/operations.hpp>

#include <algorithm>
#include <cstring>
#include <map>

namespace bufscope::measure {
namespace {

constexpr std::array<std::byte, 4> fill_word{std::byte{0x1d}, std::byte{0xc3}, std::byte{0x5a}, std::byte{0x97}};
constexpr std::array<std::byte, 1> poison{std::byte{0xee}};
/// In a default sweep, a series ends once one operation has taken this long.
constexpr double slow_ns = 4e8;

/// Turns timing on and tracing off.
class Stopwatch : public Observer {
public:
    bool traces() const override { return false; }
};

const std::byte* bytes_of(const AnyBuffer& host) {
    return reinterpret_cast<const std::byte*>(host.native().address);
}

/// The buffers for one size. Host pages are touched before they are timed.
class Bench {
public:
    Bench(const Device& device, std::uint64_t bytes, std::function<void()> between_batches)
        : bytes_(bytes), between_batches_(std::move(between_batches)), data_({}, {bytes}, {.on = Device::host()}),
          ordinary_({}, {bytes}, {.on = Device::host()}), first_({}, {bytes}, {.on = device}),
          second_({}, {bytes}, {.on = device}) {
        generate(data_.view({Scalar::u64}), Data::random, bytes);
        generate(data_.slice(bytes - bytes % 8, bytes % 8), Data::random, bytes);
    }

    void write_from(Measurement& point, bool pinned) {
        const AnyBuffer source = host_buffer(pinned);
        copy(data_, source);
        fill_bytes(first_, poison);
        time(point, Route::driver, [&](const How& how) { return write(first_, source, how); });
        point.verified = holds_data(first_);
    }

    void read_into(Measurement& point, bool pinned) {
        const AnyBuffer target = host_buffer(pinned);
        copy(data_, first_);
        fill_bytes(target, poison);
        time(point, Route::driver, [&](const How& how) { return read(first_, target, how); });
        point.verified = std::memcmp(bytes_of(target), bytes_of(data_), bytes_) == 0;
        read_ns_ = std::min(read_ns_.value_or(*point.median_ns), *point.median_ns);
    }

    /// Map for reading, and unmap. The buffer is rewritten before each, or a driver could keep its last mapping.
    void map(Measurement& point, bool pinned) {
        const AnyBuffer buffer = pinned ? host_buffer(true) : first_;
        copy(data_, second_);
        fill_bytes(buffer, poison);
        sample(
            point,
            [&](unsigned) {
                between_batches_();
                copy(second_, buffer);
                const auto start = std::chrono::steady_clock::now();
                Mapping mapping(buffer, MapMode::read);
                mapping.unmap();
                return Sample{
                    std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count()};
            },
            false);
        const Mapping mapping(buffer, MapMode::read);
        point.route = mapping.event().report().route;
        point.notes = mapping.event().report().notes;
        point.verified = std::memcmp(mapping.bytes().data(), bytes_of(data_), bytes_) == 0;
        if (point.route == Route::driver && read_ns_ && *point.median_ns < *read_ns_ / 4) {
            point.route = Route::zero_copy;
            point.notes.emplace_back("it took under a quarter of a read, so no bytes can have moved");
        }
    }

    void fill(Measurement& point, Route via) {
        const std::span pattern = std::span(fill_word).first(bytes_ % 4 == 0 ? 4 : 1);
        fill_bytes(first_, poison);
        time(point, via, [&](const How& how) { return fill_bytes(first_, pattern, how); });
        const std::byte* found = read_back(first_);
        point.verified = std::memcmp(found, pattern.data(), pattern.size()) == 0 &&
                         std::memcmp(found, found + pattern.size(), bytes_ - pattern.size()) == 0;
    }

    void copy_within(Measurement& point, Route via) {
        copy(data_, first_);
        fill_bytes(second_, poison);
        time(point, via, [&](const How& how) { return copy(first_, second_, how).event; });
        point.verified = holds_data(second_);
    }

private:
    AnyBuffer host_buffer(bool pinned) {
        if (pinned && !pinned_) {
            pinned_ = AnyBuffer({}, {bytes_}, {.on = first_.device(), .kind = Kind::pinned});
        }
        return pinned ? *pinned_ : ordinary_;
    }

    const std::byte* read_back(const AnyBuffer& buffer) {
        fill_bytes(ordinary_, poison);
        read(buffer, ordinary_);
        return bytes_of(ordinary_);
    }
    bool holds_data(const AnyBuffer& buffer) { return std::memcmp(read_back(buffer), bytes_of(data_), bytes_) == 0; }

    void time(Measurement& point, Route via, const std::function<Event(const How&)>& operation) {
        const auto stopwatch = std::make_shared<Stopwatch>();
        sample(
            point,
            [&](unsigned repeats) {
                between_batches_();
                const ObserverScope scope(stopwatch);
                const Report report = operation({.via = via, .repeats = repeats}).report();
                point.route = report.route;
                point.notes = report.notes;
                return Sample{static_cast<double>(*report.host_ns), report.device_ns};
            },
            true);
    }

    std::uint64_t bytes_;
    std::function<void()> between_batches_;
    AnyBuffer data_, ordinary_, first_, second_;
    std::optional<AnyBuffer> pinned_;
    std::optional<double> read_ns_;
};

struct Series {
    const char* name;
    double device_passes; ///< How often the payload is read or written on the device.
    std::function<void(Bench&, Measurement&)> measure;
};

std::vector<Series> transfer_series() {
    const auto with = [](auto member, auto choice) {
        return [=](Bench& bench, Measurement& point) { (bench.*member)(point, choice); };
    };
    return {{"write pinned", 1, with(&Bench::write_from, true)},
            {"write ordinary", 1, with(&Bench::write_from, false)},
            {"read pinned", 1, with(&Bench::read_into, true)},
            {"read ordinary", 1, with(&Bench::read_into, false)},
            {"map pinned", 1, with(&Bench::map, true)},
            {"map ordinary", 1, with(&Bench::map, false)},
            {"fill driver", 1, with(&Bench::fill, Route::driver)},
            {"fill kernel", 1, with(&Bench::fill, Route::kernel)},
            {"copy driver", 2, with(&Bench::copy_within, Route::driver)},
            {"copy kernel", 2, with(&Bench::copy_within, Route::kernel)}};
}

/// A size takes five buffers, and the desktop should keep most of the memory.
std::vector<std::uint64_t> default_sizes(const Device& device) {
    const DeviceInfo& info = device.info();
    const std::uint64_t host_free = Device::host().free_bytes().value_or(Device::host().info().memory_bytes);
    const std::uint64_t largest = std::min({std::uint64_t{info.gpu ? 1024U : 256U} << 20, info.max_alloc_bytes,
                                            device.free_bytes().value_or(info.memory_bytes) / 8, host_free / 12});
    std::vector<std::uint64_t> sizes{4096};
    while (sizes.back() * 4 <= largest) {
        sizes.push_back(sizes.back() * 4);
    }
    return sizes;
}

void add_figures(Measurement& point, const Series& series, const DeviceInfo& info) {
    if (point.route == Route::zero_copy) {
        point.notes.emplace_back("a zero-copy map has a latency and no bandwidth");
    } else if (*point.median_ns > 0) {
        point.gbps = static_cast<double>(point.bytes) / *point.median_ns;
        point.traffic_gbps = *point.gbps * series.device_passes;
    }
    const bool stays_on_device =
        point.series.starts_with("fill") || point.series.starts_with("copy") || info.unified_memory;
    if (point.gbps && stays_on_device &&
        point.bytes * static_cast<std::uint64_t>(series.device_passes) <= info.cache_bytes) {
        point.notes.emplace_back("fits in cache");
    }
    if (!point.verified) {
        point.notes.emplace_back("THE DATA WAS WRONG afterwards");
    }
}

void check_request(const BenchRequest& request, const DeviceInfo& info) {
    if (to_lower(request.experiment) != "transfer") {
        refuse(ErrorCode::no_such_name, "there is no experiment {}; the only one is transfer",
               quote(request.experiment));
    }
    for (const std::uint64_t bytes : request.sizes_bytes) {
        if (bytes == 0 || bytes > info.max_alloc_bytes) {
            refuse(bytes == 0 ? ErrorCode::bad_value : ErrorCode::out_of_memory,
                   "a size on {} is from 1 B to {}, not {}", info.id, format_bytes(info.max_alloc_bytes),
                   format_bytes(bytes));
        }
    }
}

} // namespace

void run_experiment(const BenchRequest& request, const std::function<void(const Measurement&)>& report) {
    const Device device = Device::find(request.device);
    check_request(request, device.info());
    const bool sweep = request.sizes_bytes.empty();
    const std::vector<std::uint64_t> sizes = sweep ? default_sizes(device) : request.sizes_bytes;
    const std::vector<Series> all = transfer_series();
    std::uint64_t done = 0;
    const auto between_batches = [&, caller = current_observer()] {
        const ObserverScope scope(caller);
        checkpoint(done, sizes.size() * all.size());
    };
    const ObserverScope untraced(nullptr);
    std::map<std::string, double> last_ns;
    for (const std::uint64_t bytes : sizes) {
        std::optional<Bench> bench;
        for (const Series& series : all) {
            between_batches();
            const Measurement skip{"transfer", series.name, device.id(), bytes};
            Measurement point = skip;
            try {
                if (sweep && last_ns[series.name] > slow_ns) {
                    refuse(ErrorCode::unsupported, "a smaller size already took {}",
                           format_duration(last_ns[series.name]));
                }
                series.measure(bench ? *bench : bench.emplace(device, bytes, between_batches), point);
                add_figures(point, series, device.info());
                last_ns[series.name] = *point.median_ns;
            } catch (const Error& error) {
                if (error.code() == ErrorCode::cancelled || error.code() == ErrorCode::crashed) {
                    throw;
                }
                point = skip;
                point.notes = {fmt::format("skipped: {}", error.what())};
            }
            report(point);
            ++done;
        }
    }
}

} // namespace bufscope::measure
