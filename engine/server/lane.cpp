#include "server/lane.hpp"

#include <thread>

namespace bufscope {

Lane::Lane() {
    std::thread(&Lane::work, this).detach();
}

void Lane::post(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    posted_.notify_one();
}

void Lane::work() {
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
