#pragma once

#include "capture/cuda/state.hpp"

namespace bufscope::capture::cuda {

struct Check;

/// What a replay of a graph does. It is recorded as these commands, one after another, on the stream that launches it.
struct Graph {
    std::vector<Command> commands;
    std::vector<CUevent> awaited_events, recorded_events;
    /// The scans that were captured with it. They number works from its first command.
    std::vector<std::shared_ptr<Check>> checks;
    std::map<const KnownStream*, std::uint64_t> scan_slots; ///< Their addresses, by the stream that was captured.
    /// The results that the replay in progress has brought so far.
    mutable std::vector<std::shared_ptr<ScanResult>> results;
    bool steps_optimizer = false;
    std::size_t node_count = 0;     ///< When its capture ended.
    std::vector<StreamRef> streams; ///< Only while it is being captured.
};

/// With the lock.
void join_capture(const StreamRef& stream, const std::shared_ptr<Graph>& graph);
/// In launches.cpp. It takes the lock itself.
Command command_of(const CUDA_KERNEL_NODE_PARAMS& node);

} // namespace bufscope::capture::cuda
