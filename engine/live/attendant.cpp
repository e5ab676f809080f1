#include "live/attendant.hpp"

#include "capture/collector.hpp"
#include "capture/control_folder.hpp"
#include "capture/symbols.hpp"
#include "core/scratch_folder.hpp"
#include "language/script.hpp"
#include "live/messages.hpp"
#include "live/program_streams.hpp"

#include <poll.h>

#include <csignal>
#include <fstream>
#include <mutex>
#include <thread>

namespace bufscope::live {
namespace {

/// More news waits, and with it the program's output, until the client has dealt with some.
constexpr std::uint64_t max_untaken = 32;
constexpr int tick_ms = 10;

class Attendant {
public:
    void serve(const std::filesystem::path& libraries) {
        while (has_client_ && !start_) {
            listen(-1);
        }
        End end;
        try {
            if (start_ && !start_->command.empty()) {
                end = run_command(libraries);
            } else if (start_ && !start_->folder.empty()) {
                for (enter(start_->folder); has_client_ && control_->has_collector();) {
                    step();
                }
            } else if (start_) {
                open_input(start_->file); // It says what is wrong with the path.
                file_ = capture::open_file(start_->file);
            }
        } catch (const Error& error) {
            end.failure = error.what();
        }
        control_.reset();
        while (has_client_ && step()) {
        }
        tell({.end = std::move(end)});
        while (has_client_) { // Closing a socket with unread bytes could lose the last news.
            listen(-1);
        }
    }

private:
    End run_command(const std::filesystem::path& libraries) {
        const Start& start = *start_;
        if (!start.directory.empty() && chdir(start.directory.c_str()) != 0) {
            refuse(ErrorCode::bad_file, "cannot enter the folder {}: {}", quote(start.directory), std::strerror(errno));
        }
        const std::unique_ptr<ScratchFolder> scratch = start.file.empty() ? std::make_unique<ScratchFolder>() : nullptr;
        streams_ = ProgramStreams(start.takes_input, start.line_buffered);
        std::jthread server;
        const capture::Collected collected = capture::collect(
            {.command = start.command,
             .file = scratch ? scratch->path() / "live.bufcap" : std::filesystem::path(start.file),
             .libraries = libraries,
             .settings = start.settings,
             .timeout = std::chrono::milliseconds(start.timeout_ms),
             .ends_hang = start.ends_hang,
             .notice = [this](const std::string& text) { tell({.notice = text}); },
             .streams = {streams_.of_program[0].get(), streams_.of_program[1].get(), streams_.of_program[2].get()},
             .before_start =
                 [&](const std::filesystem::path& folder) {
                     enter(folder);
                     server = std::jthread([this](const std::stop_token& stop) {
                         while (!stop.stop_requested()) {
                             step();
                         }
                     });
                 }});
        return {collected.ending, collected.problem};
    }

    void enter(const std::filesystem::path& folder) {
        control_.emplace(folder).attend();
        state_ = {folder, control_->subject()};
        if (start_->sends_file) {
            file_ = capture::open_file(state_.subject.file);
        }
        if (start_->order) {
            control_->give(*start_->order);
        }
        look();
        tell({.wants_input = start_->takes_input, .state = state_});
    }

    /// Says whether there may be more to send.
    bool step() {
        const bool may_send = untaken_ < max_untaken || !has_client_;
        const bool changed = may_send && control_ && has_client_ && look(); // First, so that its output is all there.
        News news{.wants_input = pass_input()};
        if (may_send) {
            news.output = read_some(streams_.output);
            news.errors = read_some(streams_.errors);
            news.file_bytes = has_client_ ? read_some(file_) : "";
        }
        if (changed) {
            news.state = state_;
        }
        const bool has_news =
            changed || news.wants_input || !(news.output.empty() && news.errors.empty() && news.file_bytes.empty());
        if (has_news) {
            tell(news);
        }
        listen(has_news ? 0 : tick_ms);
        return has_news || !may_send;
    }

    /// Says whether the state has changed.
    bool look() {
        const std::vector<std::uint64_t> stopped = control_->stopped_processes();
        const capture::Order order = control_->latest_order();
        bool changed = std::exchange(state_.order, order).number != order.number;
        changed |= std::erase_if(state_.stops, [&](const capture::Stop& stop) {
                       return stop.order != order.number || !std::ranges::binary_search(stopped, stop.process);
                   }) != 0;
        for (const std::uint64_t process : stopped) {
            const bool is_known = std::ranges::count(state_.stops, process, &capture::Stop::process) != 0;
            if (std::optional<capture::Stop> stop = is_known ? std::nullopt : control_->stop_of(process);
                stop && stop->order == order.number) {
                for (const capture::Frame& frame : std::exchange(stop->stack.frames, {})) {
                    std::ranges::copy(symbols_.resolve(frame), std::back_inserter(stop->stack.frames));
                }
                state_.stops.push_back(std::move(*stop));
                changed = true;
            }
        }
        return changed;
    }

    /// Says whether the last of the input has just been passed on. This process keeps the pipe's other end open too, so
    /// writing raises no SIGPIPE.
    bool pass_input() {
        const ssize_t count = input_.empty() ? 0 : write(streams_.input.get(), input_.data(), input_.size());
        input_.erase(0, static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
        return count > 0 && input_.empty();
    }

    void listen(int timeout_ms) {
        std::array<pollfd, 3> watched{{{has_client_ ? STDIN_FILENO : -1, POLLIN, 0}, {-1, POLLIN, 0}, {-1, POLLIN, 0}}};
        if (timeout_ms >= 0 && (untaken_ < max_untaken || !has_client_)) {
            watched[1].fd = streams_.output.get();
            watched[2].fd = streams_.errors.get();
        }
        if (poll(watched.data(), watched.size(), timeout_ms) <= 0 || watched[0].revents == 0) {
            return;
        }
        std::array<char, 1 << 16> block{};
        const ssize_t count = read(STDIN_FILENO, block.data(), block.size());
        incoming_.append(block.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
        try {
            while (const std::optional<Ask> ask = take_ask(incoming_)) {
                obey(*ask);
            }
            has_client_ = count > 0;
        } catch (const Error&) {
            has_client_ = false;
        }
        if (!has_client_ && control_) {
            control_->leave();
            streams_.input = capture::Descriptor();
        }
    }

    void obey(const Ask& ask) {
        untaken_ -= std::min<std::uint64_t>(ask.taken, untaken_);
        if (ask.start && !start_) {
            start_ = ask.start;
        }
        if (ask.order && control_) {
            control_->give(*ask.order);
        }
        if (ask.signal != 0 && control_) {
            control_->page().signal = static_cast<int>(ask.signal);
        }
        if (ask.input && ask.input->empty()) {
            streams_.input = capture::Descriptor();
        }
        input_ += ask.input.value_or("");
    }

    /// For any thread.
    void tell(const News& news) {
        const std::string bytes = encode(news);
        const std::scoped_lock lock(telling_);
        ++untaken_;
        ssize_t count = 0;
        for (std::size_t done = 0; done < bytes.size() && (count >= 0 || errno == EINTR);) {
            count = send(STDOUT_FILENO, &bytes[done], bytes.size() - done, MSG_NOSIGNAL);
            done += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
        }
    }

    std::optional<Start> start_;
    bool has_client_ = true;
    std::string incoming_, input_;
    std::mutex telling_;
    std::atomic<std::uint64_t> untaken_ = 0;
    ProgramStreams streams_;
    capture::Descriptor file_;
    std::optional<capture::ControlFolder> control_;
    capture::Symbols symbols_;
    State state_;
};

} // namespace

void attend(const std::filesystem::path& libraries) {
    // The program must not inherit what a window, a relay or a launcher has done to its own signals.
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGPIPE, SIG_DFL);
    Attendant().serve(libraries);
}

} // namespace bufscope::live
