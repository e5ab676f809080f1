// The faults found so far: merges new deviations into them, and shrinks and confirms each.
#pragma once

#include "check/write_up.hpp"

namespace bufscope::check {

class Docket {
public:
    /// It keeps `outcome.findings`, and tells the listener of each change to them.
    Docket(Link& link, const Model& blank, Outcome& outcome, const Listener& listener)
        : link_(link), blank_(blank), outcome_(outcome), listener_(listener) {}

    /// False for a hang that did not come again, which a busy machine can cause.
    bool record(const Draft& draft, Exhibit exhibit);
    /// The name of a finding that is still to be shrunk, if there is one.
    std::optional<std::string> next_rough() const;
    /// Shrinks that one in its share of the time, and tries it in fresh workers.
    void refine_next(Clock::time_point deadline);

    /// Whether the step is like those that have failed.
    bool foresees_failure(const Step& step) const;
    /// The name of a finding that the case would only repeat: a hang, a repeated crash, or one that voids its question.
    std::optional<std::string> foresees_repeat(const Case& asked) const;
    /// The calls that have been found to give wrong bytes.
    std::set<std::string> distrusted() const;

private:
    struct Entry {
        Exhibit exhibit;
        /// What the steps that failed had in common.
        std::vector<Traits> signs = {};
        std::set<std::string> calls = {};
        std::uint64_t cases = 1;
        std::vector<std::string> also = {};
        std::optional<Proof> proof = {}; ///< Once it has been refined.
        std::string confirmation = "It has not been shrunk or tried in a fresh worker.";

        void learn(const Step& culprit);
        bool matches(const Step& step, bool whatever_rule = false) const;
    };

    /// False if it never showed again.
    bool refine(Entry& entry, Clock::time_point until);
    void publish(std::size_t index);

    Link& link_;
    const Model& blank_;
    Outcome& outcome_;
    const Listener& listener_;
    std::vector<Entry> entries_; ///< One for each finding.
};

} // namespace bufscope::check
