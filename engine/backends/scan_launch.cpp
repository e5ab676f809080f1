#include "backends/builtin.hpp"
#include "core/amount.hpp"
#include "core/values.hpp"

#include <algorithm>

namespace bufscope::backend {
namespace {

/// Rows that one item of the tiles kernel takes.
constexpr std::uint64_t band_rows = 64;

std::uint64_t code_of(Scalar scalar) {
    return static_cast<std::uint64_t>(scalar);
}

void add_numbers(BuiltinLaunch& launch, std::initializer_list<std::uint64_t> numbers) {
    launch.numbers.insert(launch.numbers.end(), numbers);
}

void complete(BuiltinLaunch& launch, const ScanTask& task, const SummaryScan& scan) {
    launch.family = "summary";
    launch.sizes.push_back(!scan.moments ? 0 : is_float(task.scalar) ? 2 : 1);
    add_numbers(launch, {std::bit_cast<std::uint64_t>(scan.scale)});
}

void complete(BuiltinLaunch& launch, const ScanTask& task, const SearchScan& scan) {
    launch.family = "search";
    add_numbers(launch, {task.slot_lanes, task.table_offset_bytes, scan.terms, scan.any, scan.anchor, scan.mask,
                         scan.low, scan.span});
}

void complete(BuiltinLaunch& launch, const ScanTask& task, const ContrastScan& scan) {
    launch.places.push_back(scan.reference);
    add_numbers(launch, {task.slot_lanes, code_of(scan.scalar), std::bit_cast<std::uint64_t>(scan.atol),
                         std::bit_cast<std::uint64_t>(scan.rtol)});
    if (scan.by_modulus()) {
        launch.family = "modulus";
        add_numbers(launch, {launch.sizes[0], size_of(scan.scalar), scan.parts, scan.reference_parts});
        launch.sizes = {8};
    } else {
        launch.family = "contrast";
        launch.sizes.insert(launch.sizes.end(),
                            {size_of(scan.scalar), std::max(launch.sizes[0], size_of(scan.scalar))});
    }
}

void complete(BuiltinLaunch& launch, const ScanTask& task, const HistogramScan& scan) {
    launch.family = "histogram";
    launch.sizes.push_back(is_float(task.scalar) ? 1 : 0);
    add_numbers(launch, {task.table_offset_bytes, scan.low, scan.high, scan.origin,
                         std::bit_cast<std::uint32_t>(scan.scale), std::bit_cast<std::uint32_t>(scan.margin),
                         static_cast<std::uint64_t>(scan.last), static_cast<std::uint64_t>(scan.count)});
}

void complete(BuiltinLaunch& launch, const ScanTask& task, const TileScan& scan) {
    launch.family = "tiles";
    launch.numbers.clear();
    add_numbers(launch, {code_of(task.scalar), task.slot_lanes, scan.x, scan.y, scan.width, scan.height, scan.pitch,
                         scan.tile_width, scan.tile_height, scan.tiles_across, scan.low, scan.high,
                         static_cast<std::uint64_t>(scan.shift), band_rows});
    launch.items = scan.width * task.slot_lanes * divide_up(scan.height, band_rows);
    launch.counts_groups = false;
}

} // namespace

BuiltinLaunch launch_of(const ScanTask& task) {
    BuiltinLaunch launch{.sizes = {size_of(task.scalar)},
                         .places = {task.source, task.results},
                         .numbers = {task.slots, task.part_slots, code_of(task.scalar)},
                         .items = divide_up(task.slots, task.part_slots),
                         .library = Library::scan,
                         .group_items = task.group_items,
                         .counts_groups = true};
    std::visit([&](const auto& scan) { complete(launch, task, scan); }, task.scan);
    launch.prelude = std::ranges::max(launch.sizes) == 8 ? "typedef ulong bs_word;" : "typedef uint bs_word;";
    launch.prelude += "\n#define BS_WITH_" + launch.family; // Drivers compile even what is not called.
    // A CPU gains nothing from long batches, and its driver would take seconds to compile them.
    launch.prelude += task.group_items < 64 ? "\n#define BS_BATCH 2" : "";
    return launch;
}

} // namespace bufscope::backend
