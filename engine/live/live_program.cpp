#include "live/live_program.hpp"

#include "capture/control_folder.hpp"
#include "capture/file.hpp"
#include "client/call_reader.hpp"
#include "client/transport.hpp"
#include "language/script.hpp"

#include <csignal>

namespace bufscope::live {

struct LiveProgram::Parts {
    capture::Descriptor copy;
    CallReader calls{nullptr};
    std::unique_ptr<Transport> transport;
};

LiveProgram::LiveProgram(const WorkerSettings& settings, Start start, const std::filesystem::path& copy)
    : settings_(settings), copy_path_(copy), parts_(std::make_unique<Parts>()) {
    if (!copy.empty()) {
        parts_->copy = capture::Descriptor(capture::create_file(copy));
    }
    start.sends_file = !copy.empty();
    parts_->transport = start_worker(settings, {.attendant = true}, parts_->calls);
    ask({.start = std::move(start)});
}

LiveProgram::~LiveProgram() = default;

void LiveProgram::ask(const Ask& ask) {
    if (!end_) {
        const std::string bytes = encode(ask);
        parts_->transport->put({bytes.begin(), bytes.end()});
    }
}

void LiveProgram::give(const capture::Order& order) {
    if (order.until == capture::Order::Until::nan && !state_.subject.settings.find_nan) {
        refuse(ErrorCode::unsupported, "to stop at a NaN, start the capture with --find-nan");
    }
    outdated_order_ = state_.order.number;
    state_.stops.clear();
    state_.order = order;
    state_.order.number = outdated_order_;
    ask({.order = order});
}

void LiveProgram::signal(int number) {
    ask({.signal = static_cast<std::uint64_t>(number)});
}

void LiveProgram::kill() {
    outdated_order_ = state_.order.number;
    state_.stops.clear();
    signal(SIGKILL);
}

void LiveProgram::give_input(std::string bytes) {
    ask({.input = std::move(bytes)});
}

WorkerSettings LiveProgram::inside(const capture::Stop& stop) const {
    WorkerSettings settings = settings_;
    // A short timeout is meant for the program's calls. A worker inside it may have to build its kernels first.
    settings.discovery_timeout = settings.timeout = std::max(settings.timeout, WorkerSettings().timeout);
    settings.inside = capture::socket_of(state_.folder, stop);
    return settings;
}

std::vector<News> LiveProgram::take(std::chrono::milliseconds timeout) {
    std::vector<News> all;
    try {
        const auto bytes = end_ ? std::span<const std::uint8_t>() : parts_->transport->take(timeout);
        if (!bytes) {
            throw Error(ErrorCode::crashed, parts_->transport->stop().how);
        }
        incoming_.append(bytes->begin(), bytes->end());
        for (std::optional<News> news; !end_ && (news = take_news(incoming_));) {
            accept(all.emplace_back(std::move(*news)));
        }
    } catch (const Error& error) {
        accept(all.emplace_back(News{.end = End{.failure = error.what()}}));
    }
    if (!all.empty()) {
        ask({.taken = all.size()});
    }
    return all;
}

void LiveProgram::accept(News& news) {
    for (std::string_view rest = news.file_bytes; !rest.empty() && parts_->copy;) {
        const ssize_t count = write(parts_->copy.get(), rest.data(), rest.size());
        if (count < 0 && errno != EINTR) {
            copy_problem_ = fmt::format("cannot write {}: {}", quote(copy_path_.string()), std::strerror(errno));
            parts_->copy = capture::Descriptor();
        }
        rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
    if (news.state && (outdated_order_ == 0 || news.state->order.number > outdated_order_)) {
        state_ = *news.state;
    }
    if (news.end) {
        news.end->problem = copy_problem_.empty() ? news.end->problem : copy_problem_;
        end_ = news.end;
        state_.stops.clear();
        parts_->copy = capture::Descriptor();
    }
}

FetchedFile::FetchedFile(const WorkerSettings& settings, const std::string& typed)
    : path_(far_path(typed).value_or(typed)) {
    if (!far_path(typed) || !settings.remote) {
        return;
    }
    const std::string far = std::exchange(path_, scratch_.emplace().path() / "fetched.bufcap");
    LiveProgram sender(settings, {.file = far}, path_);
    while (!sender.end()) {
        if (settings.interrupted && settings.interrupted()) {
            refuse(ErrorCode::cancelled, "interrupted while fetching {}", quote(typed));
        }
        sender.take(std::chrono::milliseconds(100));
    }
    if (const std::string why = sender.end()->failure + sender.end()->problem; !why.empty()) {
        throw Error(ErrorCode::bad_file, printable(why));
    }
}

std::optional<std::string> far_path(const std::string& typed) {
    return typed.starts_with(remote_prefix) ? std::optional(typed.substr(remote_prefix.size())) : std::nullopt;
}

} // namespace bufscope::live
