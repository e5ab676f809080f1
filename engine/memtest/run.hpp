#pragma once

#include "core/memtest.hpp"

#include <functional>

namespace bufscope::memtest {

class Arena;
struct Geometry;
struct Step;

/// Reports progress to this thread's observer, which can also cancel it. Unless the request is refused, there is a last
/// update however the run ends.
void run(const MemtestRequest& request, const std::function<void(const MemtestUpdate&)>& update);

/// Lets a test of the test lay the memory out in its own way, and spoil it.
struct Rig {
    std::function<void(Geometry&)> lay_out = {};
    std::function<void(Arena&, const Step&)> after_step = {};
};

void run_rigged(const MemtestRequest& request, const std::function<void(const MemtestUpdate&)>& update, const Rig& rig);

} // namespace bufscope::memtest
