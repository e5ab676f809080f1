#include "worker/process.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "worker/remote.hpp"

namespace bufscope {

WorkerProcess::WorkerProcess(const WorkerSettings& settings, std::span<const std::string> libraries)
    : calls_(settings.trace), line_(settings.remote ? settings.remote->start_worker(libraries, calls_)
                                                    : start_local_worker(settings.program, libraries, calls_)) {
    line_->put({wire::greeting.begin(), wire::greeting.end()});
}

WorkerProcess::~WorkerProcess() {
    line_->stop();
    calls_.finish();
}

Loss WorkerProcess::lose(const Error& error, const std::string& command) {
    line_->stop();
    const LastCall last = calls_.finish();
    Loss loss{{error.code(), error.what(), error.native()}, command,        last.text.empty() ? "" : last.text + ";",
              !last.text.empty() && last.under_way == 0,    ending_.signal, ending_.link_failed};
    std::string& message = loss.failure.message;
    if (!error.native().empty() || ending_.link_failed) { // These say all that is known of their cause.
        message += command.empty() ? "" : ". It came to light during " + quote(command);
    } else {
        message += (command.empty() ? "" : " during " + quote(command)) + last.clause();
    }
    calls_.note(message, true);
    return loss;
}

void WorkerProcess::send(const wire::Request& request, std::span<const std::byte> payload) {
    wire::for_each_frame(wire::encode(request), [this](wire::Bytes frame) { line_->put(std::move(frame)); }, payload);
}

std::vector<wire::Reply> WorkerProcess::exchange(std::chrono::milliseconds patience) {
    const auto before = std::chrono::steady_clock::now();
    const std::optional<std::span<const std::uint8_t>> bytes = line_->take(patience);
    if (!bytes) {
        ending_ = line_->stop();
        throw Error(ErrorCode::crashed, ending_.how);
    }
    const auto after = std::chrono::steady_clock::now();
    was_deaf_ = after - before > patience + std::chrono::seconds(1) || line_->stalled();
    heard_ = was_deaf_ || !bytes->empty() ? after : heard_;
    std::vector<wire::Reply> replies;
    for (wire::Bytes& message : reassembler_.feed(*bytes)) {
        replies.push_back(wire::decode_reply(std::move(message)));
    }
    was_deaf_ = was_deaf_ || (!bytes->empty() && reassembler_.under_way());
    return replies;
}

} // namespace bufscope
