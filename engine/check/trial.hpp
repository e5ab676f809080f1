// One case, put to a driver and judged.
#pragma once

#include "check/cases/cases.hpp"
#include "check/link.hpp"

namespace bufscope::check {

/// Commands with what the model says of each.
struct Case {
    std::vector<Step> steps;
    std::size_t own = 0;             ///< The steps that were given. Those after them end the work,
    std::size_t settled = 0;         ///< and those from here on free the names.
    std::uint64_t largest_bytes = 0; ///< Of its buffers on the device.
    std::string obstacle;            ///< Why it cannot be asked.

    bool is_large() const { return largest_bytes >= 1 << 20; }
    /// Up to and with this step.
    std::vector<Command> commands(std::size_t last) const;
};

Case rehearse(Model model, std::span<const Command> commands);
Case rehearse(Model model, const Draft& draft);

/// Where a driver first left the model.
struct Deviation {
    Finding::Kind kind = Finding::Kind::wrong_bytes;
    std::size_t step = 0;
    std::string status = {};  ///< Empty if the call succeeded.
    std::string message = {}; ///< The worker's.
    std::string call = {};    ///< That which failed, crashed or hung, if it is known.
    std::string last_call =
        {};           ///< The one under way, such as a wait, if `call` is an earlier one whose work it awaited.
    Bytes bytes = {}; ///< What a `read` gave.

    bool lost() const { return kind == Finding::Kind::crash || kind == Finding::Kind::hang; }
};

struct Trial {
    std::optional<Deviation> deviation = {};
    /// Why it shows nothing either way, such as a lack of memory.
    std::string excuse = {};
};

Trial judge(const Step& step, const Result& result, const Link& link);
/// Leaves the link with a worker that is fit for the next case, or with none.
Trial attempt(Link& link, const Case& asked);
/// Whether a script fails at this command and not before, in a fresh worker.
bool fails_at(Link& link, std::span<const Command> script, std::size_t index, const Case& like);

} // namespace bufscope::check
