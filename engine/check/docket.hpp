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
    /// How many findings are still to be shrunk. Known ones are not.
    std::size_t rough_count() const;
    /// Shrinks the gravest of them until then, and tries it in fresh workers.
    void refine_next(Clock::time_point until);
    /// Puts the gravest findings first, and numbers them in that order.
    void sort();

    /// Whether the step is like those that have failed.
    bool foresees_failure(const Step& step) const;
    /// The summary of a finding that the case would only repeat: a hang, a repeated crash, or one that voids its
    /// question.
    std::optional<std::string> foresees_repeat(const Case& asked) const;
    /// The calls that have been found to give wrong bytes.
    std::set<std::string> distrusted() const;

private:
    struct Entry {
        Exhibit exhibit;
        /// What the steps that failed had in common.
        std::vector<Traits> signs = {};
        /// The same for each of their calls.
        std::map<std::string, Traits> calls = {};
        /// The traits of each step that failed in a systematic case.
        std::set<Traits> situations = {};
        /// Every way in which its cases were summed up, any of which an earlier run may have listed.
        std::set<std::string> summaries = {};
        std::vector<Area> case_areas = {};
        std::string id = exhibit.fault.key;
        std::uint64_t cases = 1;
        std::vector<std::string> also = {};
        std::optional<Proof> proof = {}; ///< Once it has been refined.
        std::string confirmation = "It has not been shrunk or tried in a fresh worker.";

        void learn(const Draft& draft, const Exhibit& seen);
        bool is_shown_by(const Exhibit& seen) const;
        bool matches(const Step& step, bool whatever_rule = false) const;
    };

    bool is_known(const Entry& entry) const;
    bool is_rough(const Entry& entry) const { return !entry.proof && !is_known(entry); }
    /// Lower is graver.
    int rank(const Entry& entry) const;
    Area area_of(const Entry& entry) const;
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
