#include "memtest/run.hpp"

#include "core/errors.hpp"

namespace bufscope::memtest {

void run(const MemtestRequest& /*request*/, const std::function<void(const MemtestUpdate&)>& /*update*/) {
    refuse(ErrorCode::unsupported, "there is no memory test");
}

} // namespace bufscope::memtest
