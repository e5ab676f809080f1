#include "report/export.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "report/figures.hpp"
#include "report/json.hpp"
#include "report/svg.hpp"

#include <fmt/format.h>

namespace bufscope::report {
namespace {

template <class Number>
std::string csv_number(const std::optional<Number>& value) {
    return value ? fmt::to_string(*value) : "";
}

} // namespace

Format format_of(const std::filesystem::path& path) {
    const std::string extension = to_lower(path.extension().string());
    for (const auto& [known, format] : {std::pair{".json", Format::json},
                                        {".csv", Format::csv},
                                        {".html", Format::html},
                                        {".htm", Format::html},
                                        {".svg", Format::svg}}) {
        if (extension == known) {
            return format;
        }
    }
    refuse(ErrorCode::bad_value, "the name {} does not say which format to write: end it in .json, .csv, .html or .svg",
           quote(path.string()));
}

std::string to_csv(std::span<const Run> runs) {
    std::string csv = "experiment,series,device,bytes,setting,route,clock,median_ns,spread,host_ns,device_ns,gbps,"
                      "traffic_gbps,peak_share,fits_in_cache,verified,notes,device_name,driver_version,date,run,"
                      "samples_ns\n";
    for (const Run& run : runs) {
        for (const Measurement& point : run.results) {
            const DeviceFacts device = run.machine.device(point.device);
            const bool ran = !point.skipped();
            const std::vector<std::string> fields{csv_cell(point.experiment),
                                                  csv_cell(point.series),
                                                  csv_cell(point.device),
                                                  std::to_string(point.bytes),
                                                  csv_number(point.setting),
                                                  ran ? std::string(to_string(point.route)) : "",
                                                  !ran                 ? ""
                                                  : point.device_clock ? "device"
                                                                       : "host",
                                                  csv_number(point.median_ns),
                                                  ran ? fmt::to_string(scatter_of(point).spread()) : "",
                                                  csv_number(point.host_ns),
                                                  csv_number(point.device_ns),
                                                  csv_number(point.gbps),
                                                  csv_number(point.traffic_gbps),
                                                  csv_number(point.peak_share),
                                                  fmt::to_string(point.fits_in_cache),
                                                  fmt::to_string(point.verified),
                                                  csv_cell(join(notes_of(point), "; ")),
                                                  csv_cell(device.name),
                                                  csv_cell(device.driver_version),
                                                  csv_cell(run.machine.date),
                                                  csv_cell(run.name),
                                                  fmt::to_string(fmt::join(point.samples_ns, " "))};
            csv += join(fields, ",") + '\n';
        }
    }
    return csv;
}

std::string render(Format format, std::span<const Run> runs, const Comparison* comparison) {
    switch (format) {
    case Format::json:
        return to_json(runs.front(), comparison);
    case Format::csv:
        return to_csv(runs);
    case Format::html:
        return to_html(runs, comparison);
    case Format::svg:
        break;
    }
    std::vector<Drawing> drawings;
    for (const std::vector<Section>& sections : by_experiment(sections_of(runs))) {
        drawings.push_back(draw(sections));
    }
    return to_svg(drawings);
}

} // namespace bufscope::report
