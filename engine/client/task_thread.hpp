#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace bufscope {

/// Runs tasks in order. Destroying it waits for the task that is running, and drops the rest.
class TaskThread {
public:
    void post(std::function<void()> task);
    /// Whether a task is waiting or running.
    bool busy() const { return unfinished_ != 0; }

private:
    void work(const std::stop_token& stop);

    std::mutex mutex_;
    std::condition_variable_any posted_;
    std::deque<std::function<void()>> tasks_;
    std::atomic<std::size_t> unfinished_ = 0;
    std::jthread thread_{[this](const std::stop_token& stop) { work(stop); }};
};

} // namespace bufscope
