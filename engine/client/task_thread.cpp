#include "client/task_thread.hpp"

namespace bufscope {

void TaskThread::post(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    ++unfinished_;
    tasks_.push_back(std::move(task));
    posted_.notify_one();
}

void TaskThread::work(const std::stop_token& stop) {
    for (;; --unfinished_) {
        std::unique_lock lock(mutex_);
        if (!posted_.wait(lock, stop, [this] { return !tasks_.empty(); }) || stop.stop_requested()) {
            return;
        }
        const std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        lock.unlock();
        task();
    }
}

} // namespace bufscope
