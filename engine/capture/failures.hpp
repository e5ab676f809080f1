// Calls and work that failed, a lack of memory, and how a process died.
#pragma once

#include "capture/holdings.hpp"

namespace bufscope::capture {

class Failures {
public:
    Failures(const Objects& objects, const Holdings& holdings, FindingSet& findings)
        : objects_(objects), holdings_(holdings), findings_(findings) {}

    void note_call(const Call& call) { last_call_ = call.stack != 0 ? call : last_call_; }
    void add(const Memory& memory);
    void add(const Work& work);
    void add(const Wait& wait);
    void add(const Failed& failed);
    void add(const ProcessEnd& end);
    /// Gives the kernel, if the work was a launch.
    Id add(const Ended& ended);

    /// How it died, which depends on how the program ended.
    std::optional<Finding> fate(const Ending& ending) const;

private:
    struct Running {
        Id kernel = 0, stack = 0, queue = 0;
    };

    /// The launches that may still be running, the earliest first.
    std::vector<const Running*> unfinished() const;
    void report_fault(const Failed& failed);
    void report_shortages(Finding::Kind kind);

    const Objects& objects_;
    const Holdings& holdings_;
    FindingSet& findings_;
    std::map<Id, Running> running_; ///< The launches that have not been seen to end.
    std::map<Id, Id> awaited_;      ///< For each queue, the work up to which the host has waited.
    /// Allocations that failed, with their text. A pool that frees its cache and tries again has no error.
    std::vector<std::pair<Failed, std::string>> shortages_;
    Call last_call_;
    std::optional<ProcessEnd> end_;
};

} // namespace bufscope::capture
