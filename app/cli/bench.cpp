#include "cli.hpp"
#include "core/amount.hpp"
#include "core/catalog.hpp"
#include "core/text.hpp"
#include "output.hpp"

#include <fmt/core.h>

#include <future>

namespace bufscope::cli {
namespace {

constexpr const char* row_format = "{:<15}{:>9}{:>11}{:>9}{:>9}  {:<10}{:<7}{}\n";

Json measurement_json(const Measurement& point) {
    return {{"experiment", point.experiment},  {"series", point.series},
            {"device", point.device},          {"bytes", point.bytes},
            {"route", to_string(point.route)}, {"clock", point.device_clock ? "device" : "host"},
            {"samples_ns", point.samples_ns},  {"median_ns", or_null(point.median_ns)},
            {"gbps", or_null(point.gbps)},     {"traffic_gbps", or_null(point.traffic_gbps)},
            {"verified", point.verified},      {"notes", point.notes}};
}

void print_row(const Measurement& point) {
    const auto rate = [](const std::optional<double>& gbps) {
        return gbps ? fmt::format("{:.{}f}", *gbps, *gbps < 100 ? 2 : 0) : "-";
    };
    fmt::print(row_format, point.series, format_bytes(point.bytes),
               point.skipped() ? "-" : format_duration(*point.median_ns), rate(point.gbps), rate(point.traffic_gbps),
               point.skipped() ? "-" : to_string(point.route),
               point.skipped()      ? "-"
               : point.device_clock ? "device"
                                    : "host",
               join(point.notes, "; "));
    std::fflush(stdout);
}

} // namespace

int run_bench(const Options& options, const std::vector<std::string>& experiments,
              const std::vector<std::string>& sizes) {
    BenchRequest request;
    for (const std::string& size : sizes) {
        request.sizes_bytes.push_back(Amount::parse(size).number);
    }
    const Discovery discovery = discover(options.worker);
    const DeviceInfo& device = starting_device(discovery.catalog, options.device);
    request.device = device.id;
    std::vector<Measurement> points;
    const auto take = [&](Measurement point) {
        if (!options.json && points.empty()) {
            fmt::print("{}  {}\nGB/s counts the payload once; traffic counts the device's reads and writes.\n\n",
                       device.id, device.name);
            fmt::print(row_format, "series", "size", "median", "GB/s", "traffic", "route", "clock", "notes");
        }
        if (!options.json) {
            print_row(point);
        }
        points.push_back(std::move(point));
    };
    std::optional<Failure> failure;
    for (auto experiment = experiments.begin(); experiment != experiments.end() && !failure; ++experiment) {
        std::promise<std::optional<Failure>> ended;
        std::future<std::optional<Failure>> outcome = ended.get_future();
        Client client(options.worker, discovery, device.id, {});
        request.experiment = *experiment;
        client.bench(request, take, [&](std::optional<Failure> last) { ended.set_value(std::move(last)); });
        failure = outcome.get();
    }
    if (options.json && !points.empty()) {
        const DeviceInfo& host = find_device(discovery.catalog, "host");
        Json report{{"format", json_format},
                    {"machine",
                     {{"bufscope", BUFSCOPE_VERSION},
                      {"cpu", host.name},
                      {"system", host.driver_version},
                      {"memory_bytes", host.memory_bytes},
                      {"devices", Json::array({device_json(device)})}}}};
        for (const Measurement& point : points) {
            report["results"].push_back(measurement_json(point));
        }
        fmt::print("{}\n", json_text(report, 2));
    }
    const auto wrong =
        std::ranges::count_if(points, [](const Measurement& point) { return !point.skipped() && !point.verified; });
    if (!failure && wrong != 0) {
        failure = {ErrorCode::mismatch, fmt::format("the data was wrong after {} of the measurements", wrong), "",
                   true};
    }
    return failure ? complain(*failure) : 0;
}

} // namespace bufscope::cli
