// Whether to believe a device's clock, and how to keep the cost of launching out of what it shows.
#pragma once

#include <bufscope/any_buffer.hpp>

namespace bufscope::measure {

/// Both clocks' times for the same work.
struct Times {
    double host_ns = 0;
    std::optional<double> device_ns;
};

/// Why the device's clock cannot be believed, given several runs of work that took milliseconds. Empty if it can.
std::string judge_clock(std::span<const Times> runs);

/// The same for one point, given both clocks' samples of the same batches, for each operation. `on_device` lacks those
/// whose stamps were implausible.
std::string judge_stamps(const std::vector<double>& host, const std::vector<double>& on_device);

/// Times copies on the device for `judge_clock`, for at least `warm_up_ns`. It needs an observer.
std::string test_clock(const Device& device, double warm_up_ns);

/// Keeps a device waiting while the host enqueues a batch. It is a kernel that counts to a given number, so it ends
/// by itself: a gate that the host must open would hang if the driver blocked in an enqueue.
class DelayKernel {
public:
    /// Learns how fast the device counts. It needs an observer, and a device with kernels and a clock.
    explicit DelayKernel(const Device& device);
    /// Ends after about this long, and after a few milliseconds at most.
    Event start(double duration_ns) const;

private:
    AnyBuffer word_;
    double step_ns_ = 1;
};

} // namespace bufscope::measure
