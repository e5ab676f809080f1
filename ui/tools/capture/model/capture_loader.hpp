#pragma once

#include "capture/summary.hpp"
#include "profile/profile.hpp"

#include <QObject>
#include <QSemaphore>

#include <atomic>
#include <thread>

namespace bufscope::ui {

/// Reads a capture on a thread of its own, first for its events and then for its findings, and follows it while it
/// grows. The handlers run on this object's thread.
class CaptureLoader : public QObject {
public:
    struct Status {
        /// `stopped`: `problem` keeps the rest of the file, or all of it, from being read.
        enum class State { loading, growing, complete, cut, stopped };

        State state = State::loading;
        double fraction = 0; ///< While it is loading.
        std::string problem = {};
        std::optional<capture::Settings> settings = {}; ///< Once the file is known to be a capture.
        std::optional<capture::Ending> ending = {};
    };
    struct Handlers {
        /// If it throws an `Error`, no more events come.
        std::function<void(std::size_t process, const capture::Event& event)> see;
        std::function<void()> saw_some;
        /// Handing events to another thread is three times as slow as using them, so `see` gets only the start of a
        /// large file. This then brings a profile of all of it, and `see` goes on with what the file gains.
        std::function<void(profile::Profile)> replace;
        std::function<void(const Status&)> report;
        /// `whole` says that it has all that the file holds so far.
        std::function<void(std::shared_ptr<const capture::Summary>, bool whole)> summarise;
    };

    /// How many events of a file come before `replace`.
    static constexpr std::size_t preview_events = 50'000;

    /// With `live`, a program is known to be writing the file, which need not be there yet.
    CaptureLoader(std::filesystem::path path, bool live, Handlers handlers);

    void expect_no_more() { live_ = false; }

private:
    class Reading;

    struct Batch {
        std::size_t process = 0, count = 0;
        std::vector<capture::Event> events;
    };

    void take(Batch& batch);
    void give_up(const std::string& problem);
    void report(Status status);

    Handlers handlers_;
    Status status_;
    /// The thread fills these in turn, and so waits if the window falls behind.
    std::array<Batch, 32> batches_;
    QSemaphore free_batches_{32};
    std::atomic<bool> live_, refused_ = false;
    std::jthread thread_; ///< Last, so that it ends before the rest.
};

} // namespace bufscope::ui
