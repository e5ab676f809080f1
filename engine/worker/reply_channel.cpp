#include "worker/reply_channel.hpp"

#include "client/channel.hpp"

#include <fmt/core.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <filesystem>
#include <thread>
#include <vector>

#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

namespace bufscope {
namespace {

/// The vendors folder, after its files. They are listed early, since a hung driver may hold the allocator's lock.
std::vector<std::string> leftovers;
/// A request that follows a reply must see the bytes which that reply announced, on whichever thread it runs.
std::atomic<unsigned> replies_sent;

} // namespace

ReplyChannel::ReplyChannel(int descriptor, bool is_guest) : descriptor_(descriptor), is_guest_(is_guest) {
    put({wire::greeting.begin(), wire::greeting.end()});
    heart_ = std::jthread([this](const std::stop_token& stop) {
        std::mutex mutex;
        std::condition_variable_any stopped;
        std::unique_lock lock(mutex);
        while (!stopped.wait_for(lock, stop, std::chrono::milliseconds(250), [&] { return stop.stop_requested(); })) {
            send({0, wire::Heartbeat{}});
        }
    });
}

void ReplyChannel::send(const wire::Reply& reply, std::span<const std::byte> payload) {
    replies_sent.fetch_add(1, std::memory_order_release);
    wire::for_each_frame(wire::encode(reply), [this](const wire::Bytes& frame) { put(frame); }, payload);
}

void ReplyChannel::put(const wire::Bytes& bytes) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t count = ::write(descriptor_, bytes.data() + done, bytes.size() - done);
        if (count < 0 && errno != EINTR) {
            if (is_guest_) {
                return;
            }
            end_worker(0);
        }
        done += count > 0 ? count : 0;
    }
}

void pass_requests(int descriptor, const std::function<void(wire::Request)>& take) {
    wire::Reassembler reassembler;
    wire::Bytes block(1 << 18);
    for (ssize_t count = 0;
         (count = ::read(descriptor, block.data(), block.size())) != 0 && (count > 0 || errno == EINTR);) {
        for (wire::Bytes& message : reassembler.feed(std::span(block).first(count > 0 ? count : 0))) {
            std::ignore = replies_sent.load(std::memory_order_acquire);
            take(wire::decode_request(std::move(message)));
        }
    }
}

int read_requests(int descriptor, const std::function<void(wire::Request)>& take) {
    try {
        pass_requests(descriptor, take);
    } catch (const Error& error) {
        fmt::print(stderr, "bufscope worker: {}\n", error.what());
        return 2;
    }
    return 0;
}

void end_with_client(int socket) {
    if (const char* folder = std::getenv("OCL_ICD_VENDORS")) {
        const std::filesystem::path vendors = std::filesystem::path(folder).parent_path();
        // A script that starts the worker may have put a folder of its own in place of the client's.
        if (std::error_code ignored; vendors.filename().string().starts_with("bufscope-")) {
            for (const auto& entry : std::filesystem::directory_iterator(vendors, ignored)) {
                if (entry.path().extension() == ".icd") {
                    leftovers.push_back(entry.path());
                }
            }
            leftovers.push_back(vendors);
        }
    }
    // A stopped process would never see the socket close. This signal also comes when merely the thread that started
    // the worker ends, so it has to be a harmless one.
    prctl(PR_SET_PDEATHSIG, SIGCONT);
    std::thread([socket] {
        for (pollfd watched{socket, POLLRDHUP, 0}; poll(&watched, 1, -1) <= 0;) {
        }
        end_worker(0);
    }).detach();
}

void end_worker(int status) {
    for (const std::string& path : leftovers) {
        std::remove(path.c_str());
    }
    if (status == 0 && !leftovers.empty()) {
        kill(-getpid(), SIGKILL); // With its group, if it leads one, go the compilers that a driver has started.
    }
    _exit(status);
}

} // namespace bufscope
