#include "core/trace.hpp"

#include "core/errors.hpp"

#include <algorithm>
#include <utility>

namespace bufscope {
namespace {

thread_local std::shared_ptr<Observer> thread_observer;
thread_local int inner_depth = 0;

} // namespace

ObserverScope::ObserverScope(std::shared_ptr<Observer> observer)
    : outer_(std::exchange(thread_observer, std::move(observer))) {}

ObserverScope::~ObserverScope() {
    thread_observer = std::move(outer_);
}

const std::shared_ptr<Observer>& current_observer() {
    return thread_observer;
}

void checkpoint(std::uint64_t done, std::uint64_t total) {
    if (!thread_observer) {
        return;
    }
    if (thread_observer->cancelled()) {
        refuse(ErrorCode::cancelled, "cancelled{}",
               inner_depth != 0
                   ? ""
                   : fmt::format(" after {}% of the work", done * 100 / std::max<std::uint64_t>(total, 1)));
    }
    if (inner_depth == 0) {
        thread_observer->progress(done, total);
    }
}

InnerSteps::InnerSteps() {
    ++inner_depth;
}

InnerSteps::~InnerSteps() {
    --inner_depth;
}

} // namespace bufscope
