// NVRTC, the CUDA toolkit's run-time compiler. Of the installed versions, the newest that suits the target is used.
#pragma once

#include "core/kernel_parameters.hpp"

#include <span>
#include <string>

namespace bufscope::backend::cuda {

/// What machine code must suit.
struct Target {
    int architecture = 0;   ///< 90 for sm_90.
    int driver_version = 0; ///< 12040 for a driver that supports CUDA 12.4.
};

/// "CUDA 12.4" for 12040.
std::string version_text(int version);

/// Machine code runs on the later minor versions of its architecture too.
constexpr bool runs_on(int code_architecture, Target target) {
    return code_architecture / 10 == target.architecture / 10 && code_architecture <= target.architecture;
}

/// Why nothing can be built for the target; empty if it can.
std::string nvrtc_obstacle(Target target);

struct Cubin {
    std::string image;
    std::string symbol; ///< Of the entry.
    std::string log;
    KernelParameters parameters = {};
};

/// Throws `bad-file` with the log, `no-such-name` for a wrong entry, `bad-value` for a wrong option, or `unsupported`
/// with the obstacle.
Cubin compile_cubin(Target target, const std::string& source, const std::string& entry,
                    std::span<const std::string> options = {});

} // namespace bufscope::backend::cuda
