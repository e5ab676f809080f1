// Gives the scanning kernel its work, and reads what it tells.
#pragma once

#include "capture/cuda/state.hpp"

namespace bufscope::capture::cuda {

/// An array that a launch or an operator uses.
struct Operand {
    struct Writer {
        Id work = 0;
        const KnownKernel* kernel = nullptr; ///< Null for a copy or a fill.
        Id stack = 0;
        std::uint64_t earlier_launches = 0;
    };

    View view;
    MemoryRef memory = nullptr;
    std::uint64_t argument = 0; ///< As in `Work::Use`.
    Writer writer = {};
    bool is_scratch = false;                            ///< It may be written only in part, although it is new.
    bool may_be_partial = false;                        ///< Likewise, but its NaNs count if they look computed.
    bool had_contents = false;                          ///< Something had written its memory before.
    bool survives = true;                               ///< It outlasts its `Check`.
    std::shared_ptr<const ScanResult> before = nullptr; ///< Of one that is updated.
    /// An input has one only if the scan has read it, and has found something.
    std::shared_ptr<ScanResult> after = nullptr;

    bool is_written() const { return view.role != View::Role::input; }
};

struct Scan {
    std::vector<Operand> operands = {};
    boost::container::small_vector<Id, 2> launches = {}; ///< The works whose outputs it has.
    bool given_nan = false, of_operator = false;
    bool is_complete = true;                  ///< It has all their arrays, and knows their types.
    std::shared_ptr<Scan> baseline = nullptr; ///< It brings the `before`s that no earlier scan has.
    bool hashes = false, has_ended = false, read_inputs = false;
    std::weak_ptr<const Graph> graph = {}; ///< That it was captured in.
};

/// Call it without the lock. Gives each output that it scans an `after`, and says whether it could.
bool launch_scan(const std::shared_ptr<Scan>& scan, const StreamRef& stream, bool hashes);
/// Likewise.
void disable_scans(const Graph& graph, const KnownStream& stream);
/// Takes in what has come, and calls `ended` after each scan that has ended, except for those in graphs.
void read_scan_logs(void (*ended)(const Scan&));
/// Reading inputs is slow, so it stops while NaNs are everywhere.
void ignore_inputs(bool ignores);

} // namespace bufscope::capture::cuda
