#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace bufscope {

/// A thread that does its tasks in order, until the process ends.
class TaskThread {
public:
    TaskThread();
    void post(std::function<void()> task);

private:
    [[noreturn]] void work();

    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<std::function<void()>> tasks_;
};

} // namespace bufscope
