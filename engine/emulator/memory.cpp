// The steps that touch memory. Every address is checked against the array that it was derived from.
#include "core/text.hpp"
#include "emulator/machine.hpp"
#include "emulator/tracer.hpp"

#include <fmt/core.h>

namespace bufscope::emulator {
namespace {

using Bits = std::array<std::uint64_t, 2>;
using ErrorKind = Simulation::Error::Kind;

/// One lane's bytes. `Bytes` is their number if that is known here, and otherwise 0.
template <unsigned Bytes>
struct Cursor {
    Bits read() const {
        Bits value{};
        if (data != nullptr) {
            std::memcpy(value.data(), data, Bytes != 0 ? Bytes : bytes);
        } else {
            copy->read(offset, value.data(), Bytes != 0 ? Bytes : bytes);
        }
        return value;
    }
    void write(const Bits& value) const {
        if (data != nullptr) {
            std::memcpy(data, value.data(), Bytes != 0 ? Bytes : bytes);
        } else {
            copy->write(offset, value.data(), Bytes != 0 ? Bytes : bytes);
        }
    }

    std::byte* data;
    PagedCopy* copy;
    std::uint64_t offset;
    unsigned bytes;
};

template <unsigned Bytes>
void run_load(Warp& warp, const Step& step) {
    std::uint64_t *low = warp.lanes_of(step.out[0]), *high = warp.lanes_of(step.out[1]);
    warp.machine->access(warp, step, [=](unsigned lane, const auto& locate, bool valid) {
        const Bits value = valid ? locate(Cursor<Bytes>{}).read() : Bits{};
        low[lane] = value[0];
        if (Bytes == 0 || Bytes > 8) {
            high[lane] = value[1]; // For 8 bytes or fewer, this writes 0 to register 0.
        }
        return false;
    });
}

template <unsigned Bytes>
void run_store(Warp& warp, const Step& step) {
    const std::uint64_t *low = warp.lanes_of(step.in[1]), *high = warp.lanes_of(step.in[2]);
    warp.machine->access(warp, step, [=](unsigned lane, const auto& locate, bool valid) {
        if (!valid) {
            return false;
        }
        const Cursor<Bytes> cursor = locate(Cursor<Bytes>{});
        const Bits old = cursor.read();
        cursor.write({low[lane], high[lane]});
        return old[0] != low[lane] || old[1] != high[lane];
    });
}

} // namespace

template <class Move>
void Machine::access(Warp& warp, const Step& step, const Move& move) {
    const Site& site = program.sites[step.immediate];
    const std::uint64_t* addresses = warp.lanes_of(step.in[0]);
    Request request;
    request.site = static_cast<std::uint32_t>(step.immediate);
    for (Mask rest = warp.active; rest != 0; rest &= ~request.lanes) {
        const std::uint64_t index = addresses[std::countr_zero(rest)] >> Array::index_shift;
        request.region = index < regions.size() ? static_cast<std::uint32_t>(index) : 0;
        const Region& region = regions[request.region];
        const bool allowed =
            region.bytes >= site.bytes && (site.kind == Simulation::Access::Kind::load || !region.read_only);
        const std::uint64_t origin = Array::origin(index) + region.base_bytes, last = region.bytes - site.bytes;
        const std::uint64_t stride = region.space == Space::thread ? thread_bytes_ : 0, odd_bits = site.alignment - 1;
        Mask lanes = 0, valid = 0, changes = 0;
        for_each_lane(rest, [&](unsigned lane) {
            const std::uint64_t address = addresses[lane], at = address - origin;
            if (address >> Array::index_shift != index) {
                return;
            }
            const bool fits = allowed && at <= last && (address & odd_bits) == 0;
            const auto locate = [&](auto cursor) {
                std::byte* data =
                    region.data == nullptr ? nullptr : region.data + (warp.first_thread + lane) * stride + at;
                return cursor = {data, region.copy, region.start_bytes + at, site.bytes};
            };
            request.offsets[lane] = static_cast<std::int64_t>(at);
            lanes |= Mask{1} << lane;
            valid |= Mask{fits} << lane;
            changes |= Mask{move(lane, locate, fits)} << lane;
        });
        request.lanes = lanes;
        request.valid = valid;
        request.changes = changes;
        work += 4;
        if (valid != lanes) {
            report_bad_addresses(warp, request);
        }
        if (tracer != nullptr && region.space == Space::thread) {
            check_thread_memory(warp, request);
        } else if (tracer != nullptr && !region.hidden) {
            tracer->record(warp, request);
        }
    }
}

void Machine::report_bad_addresses(const Warp& warp, const Request& request) {
    const Site& site = program.sites[request.site];
    const Region& region = regions[request.region];
    const Mask bad = request.lanes & ~request.valid;
    const int lane = std::countr_zero(bad);
    const std::int64_t at = request.offsets[lane];
    const bool inside = at >= 0 && static_cast<std::uint64_t>(at) + site.bytes <= region.bytes;
    const bool forbidden = region.read_only && site.kind != Simulation::Access::Kind::load;
    const auto what = [&]() -> std::string {
        const auto element_bytes = static_cast<std::int64_t>(region.type.bytes());
        if (request.region == 0) {
            return "through a pointer that is null, or points to no buffer";
        }
        if (inside && forbidden) {
            return region.element_text(at) + ", which is const";
        }
        if (inside) {
            return fmt::format("{} bytes at byte {} of {}, whose address is not a multiple of {}", site.bytes, at,
                               region.name, site.alignment);
        }
        if (at % element_bytes != 0 || site.bytes != element_bytes) {
            return fmt::format("{} bytes at byte {} of {}, which has {} bytes", site.bytes, at, region.name,
                               region.bytes);
        }
        return fmt::format("element {} of {}, which has {}", at / element_bytes, region.name,
                           counted(region.bytes / element_bytes, "element"));
    };
    report(inside && !forbidden ? ErrorKind::misaligned : ErrorKind::out_of_bounds, site.position,
           warp.first_thread + lane, std::popcount(bad), [&] { return verb_of(site) + " " + what(); });
}

void Machine::check_thread_memory(const Warp& warp, const Request& request) {
    const Site& site = program.sites[request.site];
    const Region& region = regions[request.region];
    work += 6;
    for_each_lane(request.valid, [&](unsigned lane) {
        const std::uint64_t thread = warp.first_thread + lane;
        const std::span set(&thread_memory_set_[thread * thread_bytes_ + region.start_bytes + request.offsets[lane]],
                            site.bytes);
        if (site.kind != Simulation::Access::Kind::load) {
            std::ranges::fill(set, 1);
        } else if (site.unset == Site::Unset::any_byte && std::ranges::find(set, 0) != set.end()) {
            report(ErrorKind::uninitialized, site.position, thread, 1, [&] {
                return fmt::format("reads {}, which has not been given a value",
                                   region.element_text(request.offsets[lane]));
            });
        }
    });
}

std::string Region::element_text(std::int64_t offset_bytes) const {
    if (parameter.empty() && bytes == type.bytes()) {
        return name;
    }
    std::uint64_t flat = static_cast<std::uint64_t>(offset_bytes) / type.bytes();
    std::string indexes;
    for (std::size_t axis = shape.size(); axis-- > 1; flat /= shape[axis]) {
        indexes.insert(0, fmt::format("[{}]", flat % shape[axis]));
    }
    return fmt::format("{}[{}]{}", name, flat, indexes);
}

Handler load_handler(unsigned bytes) {
    return bytes == 4 ? run_load<4> : bytes == 8 ? run_load<8> : bytes == 16 ? run_load<16> : run_load<0>;
}

Handler store_handler(unsigned bytes) {
    return bytes == 4 ? run_store<4> : bytes == 8 ? run_store<8> : bytes == 16 ? run_store<16> : run_store<0>;
}

void run_atomic(Warp& warp, const Step& step) {
    const Site::Update update = warp.machine->program.sites[step.immediate].update;
    const std::uint64_t *value = warp.lanes_of(step.in[1]), *other = warp.lanes_of(step.in[2]);
    std::uint64_t* result = warp.lanes_of(step.out[0]);
    warp.machine->access(warp, step, [=](unsigned lane, const auto& locate, bool valid) {
        std::uint64_t old = 0;
        if (valid) {
            const Cursor<0> cursor = locate(Cursor<0>{});
            old = cursor.read()[0];
            cursor.write({update(old, value[lane], other[lane])});
        }
        result[lane] = old;
        return true;
    });
}

void mark_assigned(Warp& warp, const Step& step) {
    warp.assigned[step.bits] |= warp.active;
}

void check_assigned(Warp& warp, const Step& step) {
    const Mask unset = warp.active & ~warp.assigned[step.bits];
    if (unset != 0 && warp.machine->tracer != nullptr) {
        const Site& site = warp.machine->program.sites[step.immediate];
        warp.machine->report(ErrorKind::uninitialized, site.position, warp.first_thread + std::countr_zero(unset),
                             std::popcount(unset),
                             [&] { return fmt::format("reads {}, which has not been given a value", site.variable); });
        mark_assigned(warp, step);
    }
}

void test_condition(Warp& warp, const Step& step) {
    const std::uint64_t* condition = warp.lanes_of(step.in[0]);
    Mask taken = 0;
    for (unsigned lane = 0; lane < warp.width; ++lane) {
        taken |= (condition[lane] & 1U) << lane;
    }
    warp.taken = taken & warp.active;
}

} // namespace bufscope::emulator
