#include "report/baseline.hpp"
#include "report/figures.hpp"
#include "report/fit.hpp"
#include "report/json.hpp"
#include "report/json_values.hpp"
#include "report/meaning.hpp"

namespace bufscope::report {
namespace {

Json summary_json(const Section& section) {
    Json fits = Json::array(), levels = Json::array();
    for (const Curve& curve : curves_of(section)) {
        if (const std::optional<Fit> fit = fit_of(curve)) {
            fits.push_back({{"series", curve.name},
                            {"latency_ns", fit->latency_ns},
                            {"gbps", fit->gbps},
                            {"half_peak_bytes", fit->half_peak_bytes()},
                            {"up_to_bytes", fit->up_to_bytes},
                            {"worst_error", fit->worst_error},
                            {"close", fit->close()}});
        }
        for (const CacheLevel& level : cache_levels_of(curve)) {
            levels.push_back({{"name", level.name}, {"bytes", level.bytes}, {"latency_ns", level.latency_ns}});
        }
    }
    return {{"experiment", section.experiment},
            {"device", section.device.id},
            {"meaning", meaning_of(section)},
            {"cautions", cautions_of(section)},
            {"fits", fits},
            {"cache_levels", levels}};
}

Json change_json(const Change& change) {
    return {{"experiment", change.point.experiment},
            {"series", change.point.series},
            {"bytes", change.point.bytes},
            {"setting", or_null(change.point.setting)},
            {"before_ns", change.before_ns},
            {"now_ns", change.now_ns},
            {"attempts", change.attempts}};
}

} // namespace

Json ability_json(const Ability& ability) {
    return {{"available", ability.available}, {"reason", ability.reason}};
}

Json device_json(const DeviceInfo& device) {
    Json kinds = Json::array(), details = Json::array();
    for (const KindInfo& kind : device.kinds) {
        if (kind.available) {
            kinds.push_back(to_string(kind.kind));
        }
        details.push_back(
            {{"kind", to_string(kind.kind)}, {"available", kind.available}, {"explanation", kind.explanation}});
    }
    const auto known = [](const auto& value) {
        return value == std::remove_cvref_t<decltype(value)>{} ? Json() : Json(value);
    };
    return {{"id", device.id},
            {"backend", device.backend},
            {"platform", device.platform},
            {"name", device.name},
            {"memory_bytes", device.memory_bytes},
            {"max_alloc_bytes", device.max_alloc_bytes},
            {"free_bytes", or_null(device.free_bytes)},
            {"kinds", kinds},
            {"api_version", known(device.api_version)},
            {"driver_version", device.driver_version},
            {"pci_address", known(device.pci_address)},
            {"gpu", device.gpu},
            {"unified_memory", device.unified_memory},
            {"little_endian", device.little_endian},
            {"alignment_bytes", device.alignment_bytes},
            {"sub_alignment_bytes", device.sub_alignment_bytes},
            {"cache_bytes", known(device.cache_bytes)},
            {"cache_line_bytes", known(device.cache_line_bytes)},
            {"extensions", device.extensions},
            {"kind_details", details},
            {"abilities",
             {{"user_kernels", ability_json(device.user_kernels)},
              {"out_of_order_queues", ability_json(device.out_of_order_queues)},
              {"device_clock", ability_json(device.device_clock)},
              {"attach", ability_json(device.attach)}}}};
}

Json point_json(const Measurement& point) {
    return {{"experiment", point.experiment},
            {"series", point.series},
            {"device", point.device},
            {"bytes", point.bytes},
            {"setting", or_null(point.setting)},
            {"route", to_string(point.route)},
            {"clock", clock_name(point)},
            {"samples_ns", point.samples_ns},
            {"median_ns", or_null(point.median_ns)},
            {"spread", point.skipped() ? Json() : Json(scatter_of(point).spread())},
            {"host_ns", or_null(point.host_ns)},
            {"device_ns", or_null(point.device_ns)},
            {"gbps", or_null(point.gbps)},
            {"traffic_gbps", or_null(point.traffic_gbps)},
            {"peak_share", or_null(point.peak_share)},
            {"fits_in_cache", point.fits_in_cache},
            {"verified", point.verified},
            {"notes", notes_of(point)}};
}

std::string json_text(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

DeviceFacts facts_of(const DeviceInfo& device) {
    return {device.id, device.name, device.platform, device.driver_version, device.gpu, json_text(device_json(device))};
}

std::string to_json(const Run& run, const Comparison* comparison) {
    const auto saved_json = [](const DeviceFacts& device) { return Json::parse(device.json); };
    Json all{{"format", json_format},
             {"machine",
              {{"bufscope", run.machine.bufscope},
               {"cpu", run.machine.cpu},
               {"system", run.machine.system},
               {"memory_bytes", run.machine.memory_bytes},
               {"date", run.machine.date.empty() ? Json() : Json(run.machine.date)},
               {"devices", json_array_of(run.machine.devices, saved_json)}}},
             {"complete", run.complete},
             {"results", json_array_of(run.results, point_json)},
             {"summaries", json_array_of(sections_of(run), summary_json)}};
    if (comparison != nullptr) {
        all["baseline"] = {{"compared", comparison->compared},
                           {"regressions", json_array_of(comparison->slower, change_json)},
                           {"improvements", json_array_of(comparison->faster, change_json)},
                           {"skipped", comparison->lost.size()},
                           {"unmatched", comparison->unmatched}};
    }
    return json_text(all, 2) + '\n';
}

} // namespace bufscope::report
