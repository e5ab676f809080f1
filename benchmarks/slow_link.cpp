// bufscope-slow-link MILLISECONDS PROGRAM…: a launcher that adds this round trip to a program's input and output.
#include <unistd.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;

/// Until the end of `from`, and then it closes `to`.
void pass_late(int from, int to, Clock::duration delay) {
    std::mutex mutex;
    std::condition_variable arrived;
    std::deque<std::pair<Clock::time_point, std::string>> parcels;
    const std::jthread reader([&] {
        std::array<char, 1 << 16> block{};
        for (ssize_t count = 1; count > 0;) {
            count = read(from, block.data(), block.size());
            const std::scoped_lock lock(mutex);
            parcels.emplace_back(Clock::now() + delay, std::string(block.data(), std::max<ssize_t>(count, 0)));
            arrived.notify_one();
        }
    });
    for (bool open = true; open;) {
        std::unique_lock lock(mutex);
        arrived.wait(lock, [&] { return !parcels.empty(); });
        const auto [due, bytes] = std::move(parcels.front());
        parcels.pop_front();
        lock.unlock();
        std::this_thread::sleep_until(due);
        open = !bytes.empty() && write(to, bytes.data(), bytes.size()) > 0;
    }
    close(to);
}

} // namespace

int main(int argc, char** argv) {
    std::array<int, 2> input{}, output{};
    if (argc < 3 || pipe(input.data()) != 0 || pipe(output.data()) != 0) {
        std::fputs("usage: bufscope-slow-link MILLISECONDS PROGRAM…\n", stderr);
        return 2;
    }
    if (fork() == 0) {
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        closefrom(3);
        execvp(argv[2], argv + 2);
        std::perror(argv[2]);
        return 127;
    }
    close(input[0]);
    close(output[1]);
    const std::chrono::microseconds one_way(std::atoi(argv[1]) * 500);
    std::thread(pass_late, STDIN_FILENO, input[1], one_way).detach();
    pass_late(output[0], STDOUT_FILENO, one_way);
    _exit(0);
}
