#include "capture/live_files.hpp"
#include "core/errors.hpp"
#include "live/attendant.hpp"

#include <thread>

namespace bufscope::live {
namespace {

void pass_bytes(int source, int target) {
    std::vector<char> block(1 << 18);
    ssize_t count = 0;
    while ((count = read(source, block.data(), block.size())) > 0 &&
           send(target, block.data(), static_cast<std::size_t>(count), MSG_NOSIGNAL) == count) {
    }
    shutdown(source, SHUT_RDWR);
    shutdown(target, SHUT_RDWR);
}

} // namespace

void pass_inside(const std::string& socket) {
    const capture::Descriptor program = capture::socket_at(socket, connect);
    if (!program) {
        refuse(ErrorCode::cancelled, "the program is no longer stopped");
    }
    const std::jthread inward(pass_bytes, STDIN_FILENO, program.get());
    pass_bytes(program.get(), STDOUT_FILENO);
}

} // namespace bufscope::live
