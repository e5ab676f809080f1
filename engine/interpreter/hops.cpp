#include "interpreter/hops.hpp"

#include "memory/conveyor.hpp"
#include "memory/route_notes.hpp"

#include <fmt/core.h>

namespace bufscope {
namespace {

using Sort = Station::Sort;
using detail::Piece;
namespace route_note = detail::route_note;

/// A copy of thousands of ranges shows the ways of the first few.
constexpr std::size_t max_hops = 24;

void add_hop(std::vector<Hop>& hops, const Hop& hop) {
    if (hops.size() < max_hops && std::ranges::count(hops, hop) == 0) {
        hops.push_back(hop);
    }
}

/// What follows these words in one of the route's notes.
std::optional<std::string> noted(const Report& report, std::string_view words) {
    const auto found = std::ranges::find_if(report.notes, [&](const auto& note) { return note.starts_with(words); });
    return found == report.notes.end() ? std::nullopt : std::optional(found->substr(words.size()));
}

Station station_of(std::uint64_t allocation) {
    return {allocation == 0 ? Sort::command : Sort::buffer, "", allocation};
}

Station station_of(const Piece& piece) {
    return station_of(piece.allocation().id);
}

Station on_engine(Sort sort, const Piece& piece) {
    return {sort, piece.engine().info().id};
}

/// Follows bytes from one station to the next.
class Way {
public:
    Way(std::vector<Hop>& hops, Station start) : hops_(hops), at_(std::move(start)) {}

    void go(const Station& next, std::string_view by) {
        add_hop(hops_, {std::exchange(at_, next), next, std::string(by)});
    }

    /// Between a piece's engine and host memory. OpenCL's `host=` forbids the direct call.
    void cross(const Piece& piece, const Station& next, bool writing, bool by_pinned_chunks) {
        const backend::Memory& memory = *piece.allocation().memory;
        const std::string_view call = piece.engine().driver->transfer_call(memory, writing);
        const bool barred = memory.object != nullptr && piece.contiguous() && !piece.engine().is_host &&
                            memory.host_access != Access::read_write &&
                            memory.host_access != (writing ? Access::write : Access::read);
        const auto copy_call = [&] { return piece.engine().driver->copy_call(memory, memory, *piece.engine().driver); };
        if (writing && by_pinned_chunks) {
            go({Sort::pinned}, "memcpy");
        }
        if (barred) {
            go(on_engine(Sort::temporary, piece), writing ? call : copy_call());
        }
        if (!writing && by_pinned_chunks) {
            go({Sort::pinned}, call);
            go(next, "memcpy");
        } else {
            go(next, writing && barred ? copy_call() : call);
        }
    }

    /// Between a piece and a block of ordinary host memory.
    void stage(const Piece& piece, std::uint64_t step_bytes, const Station& next, bool writing) {
        cross(piece, next, writing, detail::conveyor_pays(piece.engine(), step_bytes));
    }

private:
    std::vector<Hop>& hops_;
    Station at_;
};

std::string packing_call(const Report& report, bool source) {
    return noted(report, route_note::packed(source)).value_or("packing");
}

/// Where a step of the work reads or writes: the piece, or the packed temporary that stands in for it.
Station packed_station(const Piece& piece) {
    return piece.contiguous() ? station_of(piece) : on_engine(Sort::temporary, piece);
}

Route route_of_pair(const Report& report, std::size_t pair) {
    const std::optional<std::string> own = noted(report, route_note::own_route(pair));
    return !own                         ? report.route
           : own->starts_with("staged") ? Route::staged
           : own->starts_with("kernel") ? Route::kernel
                                        : Route::driver;
}

void add_transfer_hops(std::vector<Hop>& hops, const detail::Operand& from, const detail::Operand& to, Route route,
                       const Report& report, std::string_view call) {
    const Piece& source = from.piece;
    const Piece& target = to.piece;
    const bool packs_source = !source.contiguous() && noted(report, route_note::packed(true));
    const bool packs_target = !target.contiguous() && noted(report, route_note::packed(false));
    Way way(hops, station_of(source));
    if (packs_source) {
        way.go(packed_station(source), packing_call(report, /*source=*/true));
    }
    const Station end = packs_target ? packed_station(target) : station_of(target);
    const bool writing = source.allocation().in_host_memory();
    const bool crosses = writing != target.allocation().in_host_memory();
    const Piece& far = writing ? target : source;
    if (route == Route::staged && crosses && noted(report, route_note::mapped)) {
        way.go(end, fmt::format("{}, then the host's threads", call));
    } else if (route == Route::staged && crosses && noted(report, route_note::pinned_chunks)) {
        way.cross(far, end, writing, true);
    } else if (route == Route::staged) {
        way.stage(source, source.bytes, {Sort::staging}, false);
        way.stage(target, target.bytes, end, true);
    } else if (route == Route::kernel && &source.engine() == &target.engine() &&
               (call.empty() || call == target.engine().driver->kernel_call())) {
        way.go(on_engine(Sort::kernel, target), "reads");
        way.go(end, "writes");
    } else if (crosses && &source.engine() != &target.engine()) {
        way.cross(far, end, writing, false);
    } else {
        way.go(end, call.empty() ? "the driver" : call);
    }
    if (packs_target) {
        way.go(station_of(target), packing_call(report, /*source=*/false));
    }
}

void add_making_hops(std::vector<Hop>& hops, const Piece& target, const Report& report) {
    const bool by_kernel = report.route == Route::kernel && report.main_call == target.engine().driver->kernel_call();
    Way way(hops, report.route == Route::staged ? Station{Sort::staging}
                  : by_kernel                   ? on_engine(Sort::kernel, target)
                                                : Station{Sort::command});
    if (report.route == Route::staged) {
        way.stage(target, target.bytes, packed_station(target), true);
    } else {
        way.go(packed_station(target), by_kernel ? "writes" : report.main_call);
    }
    if (!target.contiguous()) {
        way.go(station_of(target), packing_call(report, /*source=*/false));
    }
}

void add_analysis_hops(std::vector<Hop>& hops, const detail::Operation& operation, const Report& report) {
    const auto temporary_of = [&](std::size_t side) { return noted(report, route_note::copied_in_steps(side != 0)); };
    const Station kernel{Sort::kernel, temporary_of(0).value_or(operation.operands[0].piece.engine().info().id)};
    for (std::size_t side = 0; side < operation.operands.size(); ++side) {
        const Piece& piece = operation.operands[side].piece;
        Way way(hops, station_of(piece));
        if (temporary_of(side)) {
            way.go({Sort::temporary, kernel.device}, "copied in steps");
        }
        way.go(kernel, "reads");
    }
    add_hop(hops, {kernel, {Sort::command}, "only the answer"});
}

void add_launch_hops(std::vector<Hop>& hops, const Report& report) {
    const Station kernel{Sort::kernel, report.device};
    for (const Touch& touch : report.touched) {
        add_hop(hops, {station_of(touch.allocation), kernel, "may read", Hop::Load::possibly});
        if (touch.access != Touch::Access::read) {
            add_hop(hops, {kernel, station_of(touch.allocation), "may write", Hop::Load::possibly});
        }
    }
}

/// The mapping is a buffer without a number, until `complete_hops`.
void add_mapping_hops(std::vector<Hop>& hops, const Command& command, const Station& buffer, bool writes,
                      const Report& report) {
    const bool unmapping = command.op == "unmap";
    const bool copies =
        report.route != Route::zero_copy && (unmapping ? writes : command.arguments.back() != "discard");
    Hop hop{buffer, {}, report.main_call, copies ? Hop::Load::bytes : Hop::Load::nothing};
    if (!copies) {
        hop.by += hop.by.empty() ? "" : ": ";
        hop.by += report.route == Route::zero_copy ? "zero-copy" : "nothing is copied";
    }
    if (unmapping) {
        std::swap(hop.from, hop.to);
    }
    add_hop(hops, hop);
}

void replace_stations(std::vector<Hop>& hops, const std::function<void(Station&)>& change) {
    for (Hop& hop : hops) {
        change(hop.from);
        change(hop.to);
    }
}

} // namespace

void add_hops(std::vector<Hop>& hops, const Command& command, const detail::Operation& operation,
              const Report& report) {
    const std::vector<detail::Operand>& operands = operation.operands;
    if (command.op == "launch") {
        add_launch_hops(hops, report);
    } else if (operands.empty() || operation.bytes == 0) {
        return;
    } else if (command.op == "map" || command.op == "unmap") {
        const Piece& range = operands[0].piece;
        const bool packs = !range.contiguous() && !report.main_call.empty();
        if (packs && command.op == "map") {
            add_hop(hops, {station_of(range), packed_station(range), "packing"});
        }
        add_mapping_hops(hops, command, packs ? packed_station(range) : station_of(range), operands[0].writes(),
                         report);
        if (packs && command.op == "unmap") {
            add_hop(hops, {packed_station(range), station_of(range), "unpacking"});
        }
    } else if (command.op == "prefetch") {
        add_hop(hops, {station_of(operands[0].piece), {Sort::pages, command.arguments.at(1)}, report.main_call});
    } else if (!operands.back().writes()) {
        add_analysis_hops(hops, operation, report);
    } else if (operands.size() == 1) {
        add_making_hops(hops, operands[0].piece, report);
    } else {
        for (std::size_t pair = 0; 2 * pair < operands.size() && pair < max_hops; ++pair) {
            add_transfer_hops(hops, operands[2 * pair], operands[2 * pair + 1], route_of_pair(report, pair), report,
                              pair == 0 ? report.main_call : "");
        }
    }
}

void add_unchecked_hops(std::vector<Hop>& hops, const Command& command, const Report& report) {
    if (command.op == "launch") {
        add_launch_hops(hops, report);
        return;
    }
    if (report.touched.empty() || command.op == "unmap" || command.op == "prefetch") {
        return;
    }
    if (command.op == "map") {
        add_mapping_hops(hops, command, station_of(report.touched[0].allocation), false, report);
        return;
    }
    Hop hop{{Sort::command}, {Sort::command}, report.main_call};
    for (const Touch& touch : report.touched) {
        (touch.access == Touch::Access::read ? hop.from : hop.to) = station_of(touch.allocation);
    }
    add_hop(hops, hop);
}

void complete_hops(Schedule& schedule, const Call& call) {
    std::vector<Hop>& hops = schedule.hops;
    const std::string& op = call.command.op;
    const std::optional<BufferInfo>& made = call.result.buffer;
    const std::uint64_t drained = schedule.drains.empty() ? 0 : schedule.drains[0].allocation;
    if (op == "map" || op == "unmap") {
        replace_stations(hops, [&](Station& station) {
            station = station == Station{} ? station_of(op == "map" ? schedule.mapping : drained) : station;
        });
    } else if ((op == "load" || op == "save") && !hops.empty()) {
        replace_stations(hops, [&](Station& station) {
            if (station.sort == Sort::command) {
                station = {Sort::staging};
            } else if (made && station.sort == Sort::buffer && station.allocation != made->allocation) {
                station = {Sort::temporary, made->device};
            }
        });
        std::erase_if(hops, [](const Hop& hop) { return hop.from.sort == Sort::staging && hop.from == hop.to; });
        hops.insert(op == "load" ? hops.begin() : hops.end(), op == "load"
                                                                  ? Hop{{Sort::file}, {Sort::staging}, "in blocks"}
                                                                  : Hop{{Sort::staging}, {Sort::file}, "in blocks"});
    } else if (made && drained != 0 && hops.empty()) {
        const bool uses = backend::uses_host_memory(made->kind);
        hops.push_back({station_of(drained), station_of(made->allocation),
                        uses ? "uses the same memory" : "copied at creation",
                        uses ? Hop::Load::nothing : Hop::Load::bytes});
    }
}

} // namespace bufscope
