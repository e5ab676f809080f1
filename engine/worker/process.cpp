#include "worker/process.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

namespace bufscope {
namespace {

std::vector<std::string> worker_environment(const std::filesystem::path& vendors) {
    // The loader in the CUDA toolkit joins folder and file name without a slash of its own.
    std::vector<std::string> variables{"OCL_ICD_VENDORS=" + vendors.string() + "/",
                                       fmt::format("{}={}", CallPage::variable, CallPage::descriptor)};
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view variable = *entry;
        if (!variable.starts_with("OCL_ICD_VENDORS=") && !variable.starts_with("OCL_ICD_FILENAMES=")) {
            variables.emplace_back(variable);
        }
    }
    return variables;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    for (std::size_t i = 0; i < texts.size(); ++i) {
        pointers[i] = texts[i].data();
    }
    return pointers;
}

} // namespace

WorkerProcess::WorkerProcess(const WorkerSettings& settings, std::span<const std::string> libraries)
    : vendors_(libraries), calls_(settings.trace),
      outgoing_{wire::Bytes(wire::greeting.begin(), wire::greeting.end())} {
    const std::filesystem::path& program = settings.program;
    std::vector<std::string> arguments{program.string(), "worker"};
    std::vector<std::string> environment = worker_environment(vendors_.path());
    // A socket rather than two pipes, since writing to it can be told not to raise SIGPIPE.
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        refuse(ErrorCode::crashed, "cannot make a pipe for the worker: {}", std::strerror(errno));
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, calls_.descriptor(), CallPage::descriptor);
    // In a group of its own, it can tidy up after a signal to the client's group, and what its drivers start ends with
    // it.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int cause = posix_spawn(&id_, program.c_str(), &actions, &attributes, null_terminated(arguments).data(),
                                  null_terminated(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
    if (cause != 0) {
        close(ends[0]);
        refuse(ErrorCode::crashed, "cannot start the worker {}: {}", quote(program.string()), std::strerror(cause));
    }
    calls_.set_process(id_);
    socket_ = ends[0];
    waker_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

WorkerProcess::~WorkerProcess() {
    stop();
    calls_.finish();
    close(socket_);
    close(waker_);
}

std::string WorkerProcess::stop() {
    if (std::exchange(stopped_, true)) {
        return "";
    }
    vendors_.remove(); // First, since the worker would have done so had this process been killed.
    kill(-id_, SIGKILL);
    int status = 0;
    for (const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
         waitpid(id_, &status, WNOHANG) == 0;) {
        if (std::chrono::steady_clock::now() > deadline) {
            // A process that is stuck inside a kernel driver cannot even be killed.
            std::thread([id = id_] { waitpid(id, nullptr, 0); }).detach();
            return "closed its pipe";
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    signal_ = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (signal_ == 0) {
        return fmt::format("exited with status {}", WEXITSTATUS(status));
    }
    const char* name = sigabbrev_np(signal_);
    return fmt::format("was ended by signal {} ({}{})", signal_, name != nullptr ? fmt::format("SIG{}, ", name) : "",
                       strsignal(signal_));
}

Loss WorkerProcess::lose(const Error& error, const std::string& command) {
    const bool ended_by_itself = stopped_;
    stop();
    const LastCall last = calls_.finish();
    Loss loss{{error.code(), error.what(), error.native()},
              command,
              last.text.empty() ? "" : last.text + ";",
              !last.text.empty() && last.under_way == 0,
              ended_by_itself ? signal_ : 0};
    std::string& message = loss.failure.message;
    if (!error.native().empty()) { // The driver's error names its call.
        message += command.empty() ? "" : ". It came to light during " + quote(command);
    } else {
        message += (command.empty() ? "" : " during " + quote(command)) + last.clause();
    }
    calls_.note(message, true);
    return loss;
}

void WorkerProcess::send(const wire::Request& request, std::span<const std::byte> payload) {
    const auto queue = [this](wire::Bytes frame) {
        const std::scoped_lock lock(mutex_);
        outgoing_.push_back(std::move(frame));
        flush();
        if (!outgoing_.empty()) {
            wake();
        }
    };
    wire::for_each_frame(wire::encode(request), queue, payload);
}

void WorkerProcess::wake() const {
    eventfd_write(waker_, 1);
}

void WorkerProcess::flush() {
    for (; !outgoing_.empty(); outgoing_.pop_front(), sent_ = 0) {
        const wire::Bytes& frame = outgoing_.front();
        const ssize_t count = ::send(socket_, frame.data() + sent_, frame.size() - sent_, MSG_DONTWAIT | MSG_NOSIGNAL);
        sent_ += count > 0 ? count : 0;
        if (sent_ < frame.size()) {
            return;
        }
    }
}

std::vector<wire::Reply> WorkerProcess::exchange(std::chrono::milliseconds patience) {
    std::array<pollfd, 2> watched{{{socket_, POLLIN, 0}, {waker_, POLLIN, 0}}};
    if (const std::scoped_lock lock(mutex_); !outgoing_.empty()) {
        flush();
        watched[0].events = outgoing_.empty() ? POLLIN : POLLIN | POLLOUT;
    }
    poll(watched.data(), watched.size(), static_cast<int>(patience.count()));
    if (eventfd_t ignored = 0; watched[1].revents != 0) {
        eventfd_read(waker_, &ignored);
    }
    const ssize_t count = recv(socket_, incoming_.data(), incoming_.size(), MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) {
        refuse(ErrorCode::crashed, "the worker {}", stop());
    }
    std::vector<wire::Reply> replies;
    for (wire::Bytes& message : reassembler_.feed(std::span(incoming_).first(count > 0 ? count : 0))) {
        replies.push_back(wire::decode_reply(std::move(message)));
    }
    return replies;
}

} // namespace bufscope
