#include "tools/capture/model/capture_loader.hpp"

#include "capture/snapshot.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "log/file_stamp.hpp"

#include <QDeadlineTimer>

namespace bufscope::ui {

/// What the thread does.
class CaptureLoader::Reading {
public:
    Reading(CaptureLoader& owner, std::filesystem::path path, std::stop_token stop)
        : owner_(owner), path_(std::move(path)), stop_(std::move(stop)) {}

    void run() {
        if (!open()) {
            return;
        }
        while (!stop_.stop_requested()) {
            if (read_events() || analyse()) {
                continue;
            }
            if (status_.state == Status::State::complete || status_.state == Status::State::stopped ||
                owner_.refused_) {
                return;
            }
            rest();
        }
    }

private:
    template <class Action>
    void post(Action action) {
        QMetaObject::invokeMethod(&owner_, std::move(action), Qt::QueuedConnection);
    }

    void report(Status::State state) {
        if (state != Status::State::loading) {
            if (auto all = std::exchange(whole_, nullptr); all && event_count_ > preview_events) {
                post([&owner = owner_, all] { owner.handlers_.replace(std::move(*all)); });
            }
        }
        status_.state = state;
        post([&owner = owner_, status = status_] { owner.report(status); });
    }

    void stop_with(const std::string& problem) {
        status_.problem = problem;
        report(Status::State::stopped);
    }

    static void rest() { std::this_thread::sleep_for(std::chrono::milliseconds(100)); }

    bool open() {
        constexpr std::uintmax_t longest_start = 8192;
        while (!stop_.stop_requested()) {
            const FileStamp file = FileStamp::of(path_);
            const bool may_come =
                (owner_.live_ || capture::is_being_written(path_)) && (!file.exists || file.bytes < longest_start);
            try {
                const std::filesystem::path& capture = opened_.emplace(path_, stop_).path();
                events_.emplace(capture);
                findings_.emplace(capture);
                path_ = capture;
                status_.settings = events_->settings();
                report(Status::State::loading);
                return true;
            } catch (const std::exception& error) {
                if (!may_come) {
                    stop_with(error.what());
                    return false;
                }
            }
            rest();
        }
        return false;
    }

    /// False if there is nothing to read for now.
    bool read_events() {
        if (status_.state == Status::State::complete || status_.state == Status::State::stopped || owner_.refused_) {
            return false;
        }
        // Asked before the read, so that a writer which ends just after it does not look like a cut.
        const bool has_writer = owner_.live_ || capture::is_being_written(path_);
        const std::uintmax_t size = FileStamp::of(path_).bytes;
        try {
            if (size < events_->position()) {
                refuse(ErrorCode::bad_file, "{} has been replaced. Open it again to see the new one",
                       quote(path_.string()));
            }
            const bool read =
                events_->read_chunk([this](std::size_t process, capture::Event& event) { add(process, event); });
            send();
            follow(read, has_writer, size);
            return read;
        } catch (const std::exception& error) {
            send();
            stop_with(error.what());
            return false;
        }
    }

    void follow(bool read, bool has_writer, std::uintmax_t size) {
        using enum Status::State;
        if (events_->ending()) {
            status_.ending = events_->ending();
            report(complete);
        } else if (read && status_.state == loading) {
            const double fraction =
                static_cast<double>(events_->position()) / static_cast<double>(std::max<std::uintmax_t>(size, 1));
            if (fraction > status_.fraction + 0.01) {
                status_.fraction = std::min(fraction, 1.0);
                report(loading);
            }
        } else {
            // A writer on another machine shows itself only by what it adds.
            if (read && !has_writer) {
                lately_grown_.setRemainingTime(std::chrono::seconds(5));
            }
            if (const auto state = has_writer || !lately_grown_.hasExpired() ? growing : cut; state != status_.state) {
                report(state);
            }
        }
    }

    void add(std::size_t process, capture::Event& event) {
        constexpr std::size_t batch_events = 2048;
        if (whole_) {
            whole_->add(process, event);
            if (++event_count_ > preview_events) {
                return;
            }
        }
        while (batch_ == nullptr) {
            if (stop_.stop_requested()) {
                return;
            }
            if (owner_.free_batches_.tryAcquire(1, 20)) {
                batch_ = &owner_.batches_[sent_++ % owner_.batches_.size()];
                batch_->process = process;
                batch_->count = 0;
            }
        }
        if (batch_->count == batch_->events.size()) {
            batch_->events.emplace_back();
        }
        batch_->events[batch_->count++] = std::move(event);
        if (batch_->count == batch_events) {
            send();
        }
    }

    void send() {
        if (Batch* full = std::exchange(batch_, nullptr)) {
            post([&owner = owner_, full] { owner.take(*full); });
        }
    }

    bool analyse() {
        bool read = false;
        try {
            read = damage_.empty() &&
                   (owner_.refused_ || findings_->position() < events_->position() || !status_.problem.empty()) &&
                   findings_->read_chunk(
                       [this](std::size_t process, const capture::Event& event) { analysis_.add(process, event); });
        } catch (const std::exception& error) {
            damage_ = error.what();
            unsummarised_ = true;
        }
        unsummarised_ = unsummarised_ || read;
        if (unsummarised_ && (!read || next_summary_.hasExpired())) {
            auto summary = std::make_shared<capture::Summary>(analysis_.summary(*findings_));
            summary->damage = damage_;
            post([&owner = owner_, summary, read] { owner.handlers_.summarise(summary, !read); });
            unsummarised_ = read;
            next_summary_.setRemainingTime(std::chrono::seconds(2));
        }
        return read;
    }

    CaptureLoader& owner_;
    std::filesystem::path path_;
    std::stop_token stop_;
    Status status_;
    std::optional<capture::OpenedCapture> opened_;
    std::optional<capture::FileReader> events_, findings_;
    Batch* batch_ = nullptr;
    std::size_t sent_ = 0, event_count_ = 0;
    std::shared_ptr<profile::Profile> whole_ = std::make_shared<profile::Profile>(); ///< While it is loading.
    capture::Analysis analysis_;
    std::string damage_;
    bool unsummarised_ = true;
    QDeadlineTimer lately_grown_, next_summary_{std::chrono::seconds(2)};
};

CaptureLoader::CaptureLoader(std::filesystem::path path, bool live, Handlers handlers)
    : handlers_(std::move(handlers)), live_(live), thread_([this, path = std::move(path)](const std::stop_token& stop) {
          try {
              Reading(*this, path, stop).run();
          } catch (const std::exception& error) {
              QMetaObject::invokeMethod(
                  this, [this, problem = std::string(error.what())] { give_up(problem); }, Qt::QueuedConnection);
          }
      }) {}

void CaptureLoader::take(Batch& batch) {
    try {
        for (std::size_t i = 0; i < batch.count && !refused_; ++i) {
            handlers_.see(batch.process, batch.events[i]);
        }
    } catch (const Error& error) {
        give_up(error.what());
    }
    free_batches_.release();
    handlers_.saw_some();
}

void CaptureLoader::give_up(const std::string& problem) {
    report({.state = Status::State::stopped, .problem = problem, .settings = status_.settings});
    refused_ = true;
}

void CaptureLoader::report(Status status) {
    if (!refused_) {
        status_ = std::move(status);
        handlers_.report(status_);
    }
}

} // namespace bufscope::ui
