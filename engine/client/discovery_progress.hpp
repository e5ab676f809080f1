#pragma once

#include "client/discovery.hpp"

#include <functional>

namespace bufscope {

/// What the drivers have answered so far.
struct DiscoveryProgress {
    /// In the final order. OpenCL devices have no id, since a later answer can still shift them.
    Catalog catalog;
    /// The titles of the drivers that are still being asked.
    std::vector<std::string> awaited;
};

/// Also calls `progressed` before any driver is asked and after each answer: from any thread, but one call at a time.
Discovery discover(const WorkerSettings& settings, const std::function<void(DiscoveryProgress)>& progressed);

} // namespace bufscope
