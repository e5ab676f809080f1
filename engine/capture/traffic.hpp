// Waste between the host and a framework's tensors, each of which has a new block, so that `DataFlow` cannot pair them.
#pragma once

#include "capture/findings.hpp"

namespace bufscope::capture {

class Traffic {
public:
    Traffic(const Objects& objects, FindingSet& findings) : objects_(objects), findings_(findings) {}

    void add(const Work& work);
    void add(const Wait& wait);

private:
    struct Moved {
        Id stack = 0;
        bool is_read = false;
    };
    struct Stalls {
        const char* cause = nullptr; ///< Null if the stack's waits are the program's own choice.
        std::uint64_t count = 0, unreported_ns = 0;
    };

    Stalls& stalls_of(Id stack);

    const Objects& objects_;
    FindingSet& findings_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, Moved> moved_; ///< By size and hash.
    std::unordered_map<Id, Stalls> stalls_;
    std::uint64_t read_ns_ = 0; ///< Of the last work, if it was a read that blocked.
};

} // namespace bufscope::capture
