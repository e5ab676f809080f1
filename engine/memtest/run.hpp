#pragma once

#include "core/memtest.hpp"

#include <functional>

namespace bufscope::memtest {

/// Reports progress to this thread's observer, which can also cancel it.
void run(const MemtestRequest& request, const std::function<void(const MemtestUpdate&)>& update);

} // namespace bufscope::memtest
