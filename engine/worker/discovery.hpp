#pragma once

#include <bufscope/facts.hpp>

#include <chrono>
#include <filesystem>

namespace bufscope {

/// How to start workers, and how long to wait for them.
struct WorkerSettings {
    /// `bufscope-cli`. By default the one beside this program.
    std::filesystem::path program = default_program();
    /// Work that makes no driver call and reports no progress for this long counts as hung.
    std::chrono::milliseconds timeout = std::chrono::seconds(60);

    static std::filesystem::path default_program();
};

struct Discovery {
    Catalog catalog;
    /// The OpenCL libraries that answered and have devices. A worker loads only these.
    std::vector<std::string> healthy_icds;
};

/// Asks each driver, all at once, in a short-lived process of its own. Blocks until each has answered, died or timed
/// out, and lists the last two as problems. Throws `crashed` if no worker can be started at all.
Discovery discover(const WorkerSettings& settings);

} // namespace bufscope
