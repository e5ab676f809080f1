#include "session/kernel/model/launch_figures.hpp"

#include "core/text.hpp"
#include "report/figures.hpp"
#include "session/model/strings.hpp"

namespace bufscope::ui {

LaunchFigures::LaunchFigures(const LaunchTimes& times)
    : median(to_qt(format_duration(times.median_ns))), spread("±" + to_qt(report::format_percent(times.spread))),
      method(to_qt(counted(times.samples_ns.size(), "run")) +
             (times.device_clock ? " by the device's clock" : " by the host's clock")) {
    if (times.bytes > 0 && times.median_ns > 0) {
        rate = to_qt(report::format_value(static_cast<double>(times.bytes) / times.median_ns, Quantity::payload_rate));
    }
}

std::vector<LaunchBar> launch_bars(const Log& log, std::span<const int> rows) {
    double longest = 1;
    for (const int row : rows) {
        longest = std::max(longest, log.entry(row).result.times.value().median_ns);
    }
    std::vector<LaunchBar> bars;
    for (const int row : rows) {
        const LogEntry& entry = log.entry(row);
        const LaunchTimes& times = entry.result.times.value();
        const LaunchFigures figures(times);
        const auto share = [longest](double nanoseconds) { return std::clamp(nanoseconds / longest, 0.0, 1.0); };
        const auto [least, most] =
            times.samples_ns.empty() ? std::ranges::minmax({times.median_ns}) : std::ranges::minmax(times.samples_ns);
        bars.push_back({row,
                        shortened(entry.op.as<op::Launch>()->kernel, 40) + QString(", row %1").arg(row + 1) +
                            (entry.result.emulated ? ", emulated" : ""),
                        figures.median + ' ' + figures.spread + (figures.rate.isEmpty() ? "" : " · " + figures.rate),
                        shortened(entry.text, 120) + '\n' + figures.method + ", from " +
                            to_qt(format_duration(least) + " to " + format_duration(most)) + "\nGB/s counts " +
                            to_qt(format_bytes(times.bytes)),
                        share(times.median_ns), share(least), share(most)});
    }
    return bars;
}

} // namespace bufscope::ui
