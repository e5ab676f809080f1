// Finds the first NaN, and takes checksums, from scans that nothing waits for. Call all of this without the lock.
#pragma once

#include "capture/cuda/scanner.hpp"

namespace bufscope::capture::cuda {

/// Scans that are judged together. PyTorch's operators and gradient formulas make NaNs and then mask them, so a NaN
/// counts only if some are left at the end.
struct Check {
    std::vector<std::shared_ptr<Scan>> scans = {};
    bool is_backward = false;
    std::optional<std::uint64_t> step = {};

    /// In place of scans, it may stand for a replay of this graph, whose end the one scan marks.
    std::shared_ptr<const Graph> replay = nullptr;
    Id first_work = 0;
    std::uint64_t earlier_launches = 0;
};

inline bool wants_scans() {
    const Settings& settings = state().recorder.settings();
    return settings.find_nan || settings.checksums || settings.contents;
}

/// Learns how many NaNs the operands that will be updated have now.
void scan_before(Scan& scan, const StreamRef& stream);
void scan_after(const std::shared_ptr<Scan>& scan, const StreamRef& stream);
/// This thread's scans between these two are one check. Any other scan is a check by itself.
void open_check();
void close_check();
void check_replay(const std::shared_ptr<const Graph>& graph, Id first_work, std::uint64_t earlier_launches,
                  const StreamRef& stream);
/// Makes this thread wait for its next check, and stop the program if that has made the first NaN.
void stop_at_next_nan();

/// Records the checks that have ended.
void collect_checks();
/// Likewise, and waits for the others while they make progress.
void finish_checks();

// verdicts.cpp, with the lock.
struct Culprit {
    std::shared_ptr<const Scan> scan;
    const Operand* output = nullptr;
    NanCheck verdict;
    std::uint64_t earlier_launches = 0;
};
/// Records a check whose scans have all ended. Gives the first NaN of the process, if that is in it.
std::optional<Culprit> judge(const Check& check);

} // namespace bufscope::capture::cuda
