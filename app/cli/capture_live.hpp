// The part of `capture` that runs the program: here or on another machine, and with or without a stop.
#pragma once

#include "capture/collector.hpp"
#include "cli.hpp"
#include "core/scratch_folder.hpp"
#include "report/json_values.hpp"

namespace bufscope::cli {

struct CaptureRun {
    capture::Collected collected;
    std::filesystem::path file; ///< On this machine.
    std::unique_ptr<ScratchFolder> scratch =
        nullptr; ///< It has that file, if the capture itself stays on another machine.
    report::Json stops = report::Json::array();
};

using CaptureRunner = std::function<CaptureRun(const Options&, capture::Request, Verdict&)>;
/// Adds `--stop-at` and `--commands`.
CaptureRunner add_live_options(CLI::App& command);

} // namespace bufscope::cli
