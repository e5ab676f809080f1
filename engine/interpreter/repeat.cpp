#include "interpreter/repeat.hpp"

#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/quantile.hpp"
#include "core/trace.hpp"
#include "measure/repeat.hpp"

#include <bufscope/observer.hpp>

namespace bufscope {
namespace {

/// A byte that lies in several ranges counts once. Ranges with gaps are only compared as wholes.
std::uint64_t distinct_bytes(const std::vector<Touch>& touches) {
    std::map<std::uint64_t, std::set<Footprint>> by_allocation;
    for (const Touch& touch : touches) {
        by_allocation[touch.allocation].insert(touch.footprint);
    }
    std::uint64_t bytes = 0;
    for (const auto& [allocation, footprints] : by_allocation) {
        std::uint64_t counted_end = 0;
        for (const Footprint& footprint : footprints) {
            if (!footprint.repeats.empty()) {
                bytes += footprint.end() <= counted_end ? 0 : footprint.bytes * footprint.runs();
                continue;
            }
            bytes += less_by(footprint.end(), std::max(footprint.offset_bytes, counted_end));
            counted_end = std::max(counted_end, footprint.end());
        }
    }
    return bytes;
}

} // namespace

void repeat_launch(Call& call, const Kernel& kernel, const std::vector<KernelArgument>& arguments,
                   const op::Launch& op) {
    const std::uint64_t runs = op.repeat.value();
    Observer& observer = *current_observer();
    const std::optional<Queue> queue = call.how().queue;
    Report report = call.result.report.value();
    std::uint64_t done = 0;
    const Measurement point = measure::time_runs(kernel.device(), *call.result.report, runs, [&](How how) {
        if (observer.cancelled()) {
            refuse(ErrorCode::cancelled, "it was cancelled after {} of {} timed runs", done, runs);
        }
        how.queue = queue;
        report = kernel.launch(arguments, op.grid, how).report(); // The warm-up has filled the constants.
        observer.progress(++done, runs);
        return report;
    });
    std::vector<double> sorted = point.samples_ns;
    std::ranges::sort(sorted);
    const double median_ns = point.median_ns.value();
    call.result.times = {point.samples_ns, median_ns,
                         median_ns > 0 ? (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 2 / median_ns : 0,
                         distinct_bytes(report.touched), point.device_clock};
    Report& shown = *call.result.report;
    shown.host_ns = std::llround(point.host_ns.value());
    shown.device_ns = point.device_ns ? std::optional<std::int64_t>(std::llround(*point.device_ns)) : std::nullopt;
    shown.stamps = {};
    for (const Note& note : point.notes) {
        shown.notes.push_back(note.text);
    }
}

} // namespace bufscope
