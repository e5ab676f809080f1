#pragma once

#include "core/memtest.hpp"

#include <functional>

namespace bufscope::memtest {

class Arena;
struct Geometry;
struct Step;

/// Lets a unit test lay the memory out in its own way, and inject faults into it.
struct TestHooks {
    std::function<void(Geometry&)> lay_out = {};
    std::function<void(Arena&, const Step&)> after_step = {};
};

/// Reports progress to this thread's observer, which can also cancel it. Unless the request is refused, there is a last
/// update however the run ends.
void run(const MemtestRequest& request, const std::function<void(const MemtestUpdate&)>& update,
         const TestHooks& hooks = {});

} // namespace bufscope::memtest
