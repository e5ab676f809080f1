#include "live/program_streams.hpp"

#include "core/errors.hpp"

#include <termios.h>

#include <cstdlib>
#include <cstring>

namespace bufscope::live {
namespace {

using capture::Descriptor;

void make_pipe(Descriptor& reader, Descriptor& writer) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        refuse(ErrorCode::bad_file, "cannot make a pipe for the program: {}", std::strerror(errno));
    }
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
}

/// It passes bytes on unchanged. Returns false if the machine has no terminal to give.
bool make_terminal(Descriptor& reader, Descriptor& writer) {
    reader = Descriptor(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    std::array<char, 64> name{};
    if (unlockpt(reader.get()) != 0 || ptsname_r(reader.get(), name.data(), name.size()) != 0) {
        return false;
    }
    writer = capture::open_file(name.data(), O_RDWR | O_NOCTTY);
    termios modes{};
    tcgetattr(writer.get(), &modes);
    cfmakeraw(&modes);
    return tcsetattr(writer.get(), TCSANOW, &modes) == 0;
}

} // namespace

ProgramStreams::ProgramStreams(bool takes_input, bool line_buffered) {
    if (takes_input) {
        make_pipe(of_program[0], input);
    } else {
        of_program[0] = capture::open_file("/dev/null");
    }
    if (!line_buffered || !make_terminal(output, of_program[1])) {
        make_pipe(output, of_program[1]);
    }
    make_pipe(errors, of_program[2]);
    for (const Descriptor* own : {&input, &output, &errors}) {
        fcntl(own->get(), F_SETFL, O_NONBLOCK);
    }
}

std::string read_some(const Descriptor& source) {
    std::string bytes;
    std::array<char, 1 << 16> block;
    for (ssize_t count = 0;
         bytes.size() < 4 * block.size() && (count = read(source.get(), block.data(), block.size())) > 0;) {
        bytes.append(block.data(), static_cast<std::size_t>(count));
    }
    return bytes;
}

} // namespace bufscope::live
