// Launching the kernels of backends/probe_task.hpp on buffers.
#pragma once

#include "backends/probe_task.hpp"

#include <bufscope/any_buffer.hpp>

namespace bufscope::measure {

using backend::Probe;

struct ProbeCall {
    Probe probe;
    AnyBuffer target;
    std::vector<AnyBuffer> sources; ///< Up to two.
    std::uint64_t count = 0, step = 0;
};

/// Runs the calls in turn, as one operation. Their buffers are on one device.
Event launch_probes(const std::vector<ProbeCall>& calls, const How& how = {});

/// Puts each word of the buffer through `steps` steps of arithmetic.
Event churn(const AnyBuffer& buffer, std::uint64_t steps, const How& how = {});

/// Gives the word that `churn` should leave, with one multiplication for all its steps.
class ChurnResult {
public:
    explicit ChurnResult(std::uint64_t steps);
    std::uint32_t operator()(std::uint32_t word) const { return word * factor_ + term_; }

private:
    std::uint32_t factor_ = 1, term_ = 0;
};

} // namespace bufscope::measure
