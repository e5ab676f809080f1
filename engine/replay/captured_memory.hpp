// What each root held in the captured run, step by step.
#pragma once

#include "replay/recording.hpp"

namespace bufscope::replay {

class CapturedMemory {
public:
    CapturedMemory(Recording& recording, const Process& process) : recording_(recording), process_(process) {}

    /// Each step is entered and then left, in order. `ran` says whether the devices have done what it does.
    void enter(const Step& step);
    void leave(const Step& step, bool ran);
    /// Forgets the memory that the program released after the step.
    void release(const Step& step);

    /// Null if the capture does not tell.
    const std::string* bytes(Id root) const;
    /// It changes whenever the root changes in a way that a device has not followed, so that it must be written again.
    std::uint64_t version(Id root) const;

private:
    struct Root {
        std::optional<std::string> bytes;
        std::uint64_t version = 0;
    };

    Recording& recording_;
    const Process& process_;
    std::map<Id, Root> roots_;
};

} // namespace bufscope::replay
