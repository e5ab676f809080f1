#include "worker/task_thread.hpp"

#include <thread>

namespace bufscope {

TaskThread::TaskThread() {
    std::thread(&TaskThread::work, this).detach();
}

void TaskThread::post(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    posted_.notify_one();
}

void TaskThread::work() {
    for (;;) {
        std::unique_lock lock(mutex_);
        posted_.wait(lock, [this] { return !tasks_.empty(); });
        const std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        lock.unlock();
        task();
    }
}

} // namespace bufscope
