#include "capture/running_summary.hpp"

#include "core/errors.hpp"
#include "core/regular_file.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <condition_variable>

namespace bufscope::capture {

bool RunningSummary::read_chunk() {
    try {
        return file_ &&
               file_->read_chunk([this](std::size_t process, const Event& event) { analysis_.add(process, event); });
    } catch (const std::exception&) {
        file_.reset(); // `summarise` will meet the same, and say what it is.
        return false;
    }
}

void RunningSummary::start(const std::filesystem::path& path) {
    try {
        require_regular_file(path);
        file_.emplace(path);
    } catch (const Error&) {
        return;
    }
    reader_ = std::jthread([this](const std::stop_token& stop) {
        constexpr int lower = 10; // The program comes first.
        setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), getpriority(PRIO_PROCESS, 0) + lower);
        std::mutex mutex;
        std::unique_lock lock(mutex);
        for (std::condition_variable_any stopped; !stop.stop_requested();) {
            if (!read_chunk()) {
                stopped.wait_for(lock, stop, std::chrono::milliseconds(20), [] { return false; });
            }
        }
    });
}

Summary RunningSummary::finish(const std::filesystem::path& path) {
    reader_ = {};
    while (read_chunk()) {
    }
    return file_ ? analysis_.summary(*file_) : summarise(path);
}

} // namespace bufscope::capture
