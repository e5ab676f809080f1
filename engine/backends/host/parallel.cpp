#include "backends/host/parallel.hpp"

#include "core/amount.hpp"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace bufscope::backend::host {
namespace {

/// Waking a thread costs about as much as copying this.
constexpr std::uint64_t bytes_worth_a_thread = 1 << 20;

/// A caller works on its own parts too, so it never waits for threads that serve another.
class Crew {
public:
    void run(std::uint64_t parts, const std::function<void(std::uint64_t)>& work) {
        Batch batch{work, parts};
        std::unique_lock lock(mutex_);

        for (; threads_ + 1 < std::min<std::uint64_t>(parts, core_count()); ++threads_) {
            std::thread(&Crew::serve, this).detach();
        }
        open_.push_back(&batch);
        for (std::uint64_t i = 1; i < std::min<std::uint64_t>(parts, core_count()); ++i) {
            posted_.notify_one();
        }
        while (batch.next < batch.parts) {
            take_part(batch, lock);
        }
        ended_.wait(lock, [&] { return batch.running == 0; });
        if (batch.failure) {
            std::rethrow_exception(batch.failure);
        }
    }

private:
    struct Batch {
        const std::function<void(std::uint64_t)>& work;
        std::uint64_t parts, next = 0, running = 0;
        std::exception_ptr failure = nullptr;
    };

    void take_part(Batch& batch, std::unique_lock<std::mutex>& lock) {
        const std::uint64_t part = batch.next++;
        if (batch.next == batch.parts) {
            std::erase(open_, &batch);
        }
        ++batch.running;
        lock.unlock();
        try {
            batch.work(part);
            lock.lock();
        } catch (...) {
            lock.lock();
            batch.failure = batch.failure ? batch.failure : std::current_exception();
            batch.next = batch.parts;
            std::erase(open_, &batch);
        }
        if (--batch.running == 0) {
            ended_.notify_all();
        }
    }

    [[noreturn]] void serve() {
        for (std::unique_lock lock(mutex_);;) {
            posted_.wait(lock, [this] { return !open_.empty(); });
            take_part(*open_.front(), lock);
        }
    }

    std::mutex mutex_;
    std::condition_variable posted_, ended_;
    std::vector<Batch*> open_;
    std::uint64_t threads_ = 0;
};

} // namespace

unsigned core_count() {
    static const unsigned cores = [] {
        cpu_set_t allowed;
        return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<unsigned>(CPU_COUNT(&allowed))
                                                                   : std::max(1U, std::thread::hardware_concurrency());
    }();
    return cores;
}

void run_parts(std::uint64_t parts, const std::function<void(std::uint64_t)>& work) {
    static Crew* const crew = new Crew; // Never destroyed, since its threads wait on it until the process ends.
    if (parts == 1) {
        work(0);
    } else if (parts != 0) {
        crew->run(parts, work);
    }
}

void in_parallel(std::uint64_t count, std::uint64_t unit_bytes,
                 const std::function<void(std::uint64_t, std::uint64_t)>& work) {
    const std::uint64_t threads = std::clamp<std::uint64_t>(count * unit_bytes / bytes_worth_a_thread, 1, core_count());
    const std::uint64_t share = std::max<std::uint64_t>(divide_up(count, threads), 1);
    run_parts(divide_up(count, share),
              [&](std::uint64_t part) { work(part * share, std::min(share, count - part * share)); });
}

} // namespace bufscope::backend::host
