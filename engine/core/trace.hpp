#pragma once

#include <bufscope/observer.hpp>

namespace bufscope {

/// This thread's observer, or null.
const std::shared_ptr<Observer>& current_observer();

/// Tells the observer, if any, of a step, and throws `cancelled` if it says so.
void checkpoint(std::uint64_t done, std::uint64_t total);

/// While it lives, this thread's checkpoints are inside one step of longer work: they can cancel, and report nothing.
class InnerSteps {
public:
    InnerSteps();
    ~InnerSteps();
    InnerSteps(const InnerSteps&) = delete;
    InnerSteps& operator=(const InnerSteps&) = delete;
};

} // namespace bufscope
