// Runs one case on a driver, and compares each result with the model.
#pragma once

#include "check/blocking_client.hpp"
#include "check/cases/cases.hpp"

namespace bufscope::check {

/// Commands with what the model says of each.
struct Case {
    std::vector<Step> steps;
    std::size_t own = 0;             ///< The steps that were given. Those after them end the work,
    std::size_t finished = 0;        ///< and those from here on free the names.
    std::uint64_t largest_bytes = 0; ///< Of its buffers on the device.
    std::string skip_reason;         ///< Why it cannot run.

    bool is_large() const { return largest_bytes >= 1 << 20; }
    const Step& last_own() const { return steps.at(own - 1); }
    /// Up to and including this step.
    Script commands(std::size_t last) const;
};

Case predict_case(Model model, std::span<const Command> commands);
Case predict_case(Model model, const Draft& draft);

/// Where a driver first differed from the model.
struct Deviation {
    Finding::Kind kind = Finding::Kind::wrong_bytes;
    std::size_t step = 0;
    std::string status = {};  ///< Empty if the call succeeded.
    std::string message = {}; ///< The worker's.
    std::string call = {};    ///< That which failed, crashed or hung, if it is known.
    /// The call under way, such as a wait, if `call` is an earlier one whose work it awaited.
    std::string last_call = {};
    Bytes bytes = {}; ///< What a `read` gave.

    bool lost() const { return kind == Finding::Kind::crash || kind == Finding::Kind::hang; }
};

struct Trial {
    std::optional<Deviation> deviation = {};
    /// Why it shows nothing either way, such as a lack of memory.
    std::string skip_reason = {};
};

Trial judge(const Step& step, const Result& result, const BlockingClient& worker);
/// Leaves the client with a worker that is fit for the next case, or with none.
Trial run_case(BlockingClient& worker, const Case& test_case);
/// Whether a script fails at this command and not before, in a fresh worker.
bool fails_at(BlockingClient& worker, std::span<const Command> script, std::size_t index, const Case& like);

} // namespace bufscope::check
