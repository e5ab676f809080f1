#include "measure/repeat.hpp"

#include "memory/state.hpp"

namespace bufscope::measure {

Measurement time_runs(const Device& device, const Report& warm_up, std::uint64_t runs, const Work& work) {
    // Long enough for the host to enqueue one run while the device waits.
    constexpr double delay_ns = 2e5;
    // Work without stamps runs on the host, so the device's clock has no part in it.
    const bool stamped = warm_up.stamps.started.has_value();
    const detail::DeviceState& state = detail::Inside::of(device);
    const bool gpu = state.has_real_gpu() && stamped;
    std::string fault;
    std::optional<DelayKernel> delay;
    try {
        fault = stamped ? test_clock(device, gpu ? 20 * Effort{}.batch_ns : 0) : "";
        if (gpu && fault.empty() && device.info().builtin_kernels.available) {
            delay.emplace(device);
        }
    } catch (const Error& error) {
        if (error.code() != ErrorCode::out_of_memory && error.code() != ErrorCode::deadlock) {
            throw;
        }
        fault = std::string("it could not be tested, since ") + error.what();
    }
    std::vector<double> host, on_device;
    for (std::uint64_t run = 0; run < runs; ++run) {
        const Report report = work(delay ? How{.after = {delay->start(delay_ns)}} : How{});
        host.push_back(static_cast<double>(report.host_ns.value_or(0)));
        if (report.device_ns > 0) {
            on_device.push_back(static_cast<double>(*report.device_ns));
        }
    }
    if (stamped && fault.empty() && on_device.size() != host.size()) {
        fault = judge_stamps(host, on_device);
    }
    Measurement point{.device = device.id(), .device_clock = stamped && fault.empty(), .host_ns = median(host)};
    if (!fault.empty()) {
        point.notes.push_back(Note::of(Note::Sort::clock_unused, ": " + fault));
    }
    point.device_ns = point.device_clock ? std::optional(median(on_device)) : std::nullopt;
    point.median_ns = point.device_clock ? point.device_ns : point.host_ns;
    point.samples_ns = std::move(point.device_clock ? on_device : host);
    return point;
}

} // namespace bufscope::measure
