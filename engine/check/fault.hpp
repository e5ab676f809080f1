// What a deviation comes from. Two that come from the same are one finding.
#pragma once

#include "check/trial.hpp"

namespace bufscope::check {

struct Fault {
    std::string key;
    std::size_t culprit = 0; ///< The step to blame, which may be long before the one that shows it.
    Area area = Area::read_write;
    const Rule* rule = &rules::legal;
    std::string summary;
    std::string diagnosis = {};
    /// The diagnosis accounts for the value of each wrong byte.
    bool exact = false;
    /// The culprit ran before work that it had to wait for.
    bool ignores_order = false;
    /// A fault of the memory itself: any buffer that reaches this byte may give wrong bytes anywhere.
    std::optional<std::uint64_t> bad_byte = {};
    /// The only bit that is wrong, if there is only one.
    std::optional<int> bad_bit = {};
};

/// Where a mistake of either of two calls would give the same bytes, one of `faulty_calls` is blamed.
Fault identify(const Case& test_case, const Deviation& deviation, const std::set<std::string>& faulty_calls = {});

/// For a deviation whose bytes are known. It replays the case with one mistake after another, until the bytes match.
Fault diagnose(const Case& test_case, const Deviation& deviation, const std::set<std::string>& faulty_calls);

/// For bytes of the last step that differ between two devices, where the model cannot say what went wrong.
Fault blame_last_writer(const Case& test_case);

/// Writes a fault's bad bit both ways, to tell a bit that is stuck from one that flipped.
void probe_bit(BlockingClient& worker, Fault& fault);

} // namespace bufscope::check
