// The five operations by size, memory kind and route.
#include "measure/maps.hpp"
#include "measure/series.hpp"

#include <fmt/core.h>

#include <map>

namespace bufscope::measure {
namespace {

/// Whether a kind stands for the host's side of a write or a read. The others stand for the device's.
bool is_host_side(Kind kind) {
    return kind == Kind::ordinary || kind == Kind::pinned || kind == Kind::huge || kind == Kind::write_combined ||
           kind == Kind::registered;
}

class Transfers {
public:
    Transfers(Bench& bench, std::uint64_t bytes)
        : bench_(bench), bytes_(bytes), data_(Device::host(), bytes, Kind::ordinary, Scalar::u64),
          source_(bench.device, bytes, Kind::ordinary, Scalar::u64), target_(bench.device, bytes),
          ordinary_(Device::host(), bytes), pinned_(bench.device, bytes, Kind::pinned) {}

    Load write_with(Measurement& point, Kind kind, Route via) {
        const AnyBuffer from = kind == Kind::ordinary ? *data_ : *buffer_of(is_host_side(kind) ? kind : Kind::pinned);
        if (kind != Kind::ordinary) {
            copy(*data_, from);
        }
        const AnyBuffer to = (is_host_side(kind) ? target_ : buffer_of(kind)).poisoned();
        time(point, kind, via, [&](const How& how) { return write(to, from, how); });
        point.verified = same_bytes(to, is_host_side(kind) ? *source_ : *data_);
        return over_bus(bytes_);
    }

    Load read_with(Measurement& point, Kind kind, Route via) {
        const AnyBuffer from = is_host_side(kind) ? *source_ : *buffer_of(kind);
        if (!is_host_side(kind)) {
            copy(*source_, from);
        }
        const AnyBuffer to = buffer_of(is_host_side(kind) ? kind : Kind::pinned).poisoned();
        time(point, kind, via, [&](const How& how) { return read(from, to, how); });
        point.verified = same_bytes(to, *data_);
        return over_bus(bytes_);
    }

    Load map(Measurement& point, Kind kind, MapPart part) {
        if (!maps_.contains(kind)) {
            const AnyBuffer mapped = (kind == Kind::ordinary ? target_ : buffer_of(kind)).poisoned();
            maps_.try_emplace(kind, bench_, mapped, *source_, *data_, *pinned_);
        }
        return maps_.at(kind).take(bench_, point, part);
    }

    Load fill(Measurement& point, Route via, std::uint64_t pattern_bytes) {
        std::vector<std::byte> pattern(pattern_bytes);
        for (std::size_t i = 0; i < pattern.size(); ++i) {
            pattern[i] = static_cast<std::byte>(0x1d + 167 * i); // All differ, so it is no shorter one repeated.
        }
        const std::uint64_t filled = whole_units(bytes_, pattern_bytes);
        const AnyBuffer range = target_.poisoned().slice_bytes(0, filled);
        bench_.time(point, [&](How how) {
            how.via = via;
            return fill_bytes(range, pattern, how).report();
        });
        point.verified = repeats_pattern(range, pattern);
        return {Path::memory, filled, filled};
    }

    Load copy_within(Measurement& point, Route via) {
        return time_copy(bench_, point, *source_, target_.poisoned(), {.via = via});
    }

private:
    /// Of the rarer kinds, only the latest is kept.
    LazyBuffer& buffer_of(Kind kind) {
        if (kind == Kind::ordinary || kind == Kind::pinned) {
            return kind == Kind::pinned ? pinned_ : ordinary_;
        }
        if (rare_kind_ != kind) {
            rare_.reset();
            rare_kind_ = Kind::ordinary;
            if (kind == Kind::svm_coarse || kind == Kind::svm_fine) {
                bench_.require_room_to_migrate(bytes_);
            }
            rare_.emplace(bench_.device, bytes_, kind);
            rare_kind_ = kind;
        }
        return *rare_;
    }

    void time(Measurement& point, Kind kind, Route via, const std::function<Event(const How&)>& operation) {
        // With the other kinds a driver may copy or migrate on the host, where the device's clock does not see it.
        const bool direct = kind == Kind::pinned || kind == Kind::write_combined || kind == Kind::registered;
        const auto work = [&](How how) {
            how.via = via;
            return operation(how).report();
        };
        bench_.time(point, work, {.host_clock = !direct});
    }

    Bench& bench_;
    std::uint64_t bytes_;
    LazyBuffer data_, source_; ///< The same noise, on the host and on the device. Nothing writes them.
    LazyBuffer target_, ordinary_, pinned_;
    std::optional<LazyBuffer> rare_;
    Kind rare_kind_ = Kind::ordinary;
    std::map<Kind, MapCycles> maps_;
};

} // namespace

SeriesList transfer_series(Bench& bench, std::uint64_t bytes) {
    const auto shared = std::make_shared<Transfers>(bench, bytes);
    SeriesList list;
    const auto add = [&](std::string name, auto member, auto... choices) {
        list.push_back({std::move(name), measured_by(shared, member, choices...)});
    };
    for (const auto& [name, member] : {std::pair{"write", &Transfers::write_with}, {"read", &Transfers::read_with}}) {
        add(fmt::format("{} pinned", name), member, Kind::pinned, Route::driver);
        add(fmt::format("{} ordinary", name), member, Kind::ordinary, Route::driver);
        add(fmt::format("{} ordinary auto", name), member, Kind::ordinary, Route::automatic);
    }
    for (const auto& [name, kind] : {std::pair{"map pinned", Kind::pinned}, {"map ordinary", Kind::ordinary}}) {
        add(name, &Transfers::map, kind, MapPart::map_and_unmap);
        add(fmt::format("{} (map)", name), &Transfers::map, kind, MapPart::map);
        add(fmt::format("{} (touch)", name), &Transfers::map, kind, MapPart::touch);
        add(fmt::format("{} (unmap)", name), &Transfers::map, kind, MapPart::unmap);
    }
    const std::uint64_t word = bytes % 4 == 0 ? 4 : 1;
    add("fill driver", &Transfers::fill, Route::driver, word);
    add("fill kernel", &Transfers::fill, Route::kernel, word);
    add("fill driver 1B", &Transfers::fill, Route::driver, std::uint64_t{1});
    for (const std::uint64_t pattern_bytes : {4, 12, 128}) {
        add(fmt::format("fill auto {}B", pattern_bytes), &Transfers::fill, Route::automatic, pattern_bytes);
    }
    add("copy driver", &Transfers::copy_within, Route::driver);
    add("copy kernel", &Transfers::copy_within, Route::kernel);
    add("copy auto", &Transfers::copy_within, Route::automatic);
    // The kinds left out move like one of these, and managed memory has an experiment of its own.
    for (const Kind kind : {Kind::huge, Kind::write_combined, Kind::registered, Kind::alloc_host_ptr,
                            Kind::use_host_ptr, Kind::svm_coarse, Kind::svm_fine}) {
        if (!offers(bench.device, kind)) {
            continue;
        }
        add(fmt::format("write {}", to_string(kind)), &Transfers::write_with, kind, Route::driver);
        if (kind != Kind::write_combined) { // It is not meant to be read, and checking it would take minutes.
            add(fmt::format("read {}", to_string(kind)), &Transfers::read_with, kind, Route::driver);
        }
        if (!is_host_side(kind)) {
            add(fmt::format("map {}", to_string(kind)), &Transfers::map, kind, MapPart::map_and_unmap);
        }
    }
    return list;
}

} // namespace bufscope::measure
