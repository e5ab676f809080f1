#include "capture/summary.hpp"
#include "fuzz/targets.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace bufscope::fuzz {

bool capture_target(std::string_view input) {
    static const int descriptor = memfd_create("capture", MFD_CLOEXEC);
    const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
    std::ofstream(path, std::ios::binary) << (input.starts_with(capture::file_signature) ? input : "");
    if (!input.starts_with(capture::file_signature)) {
        capture::FileWriter file(path, {});
        file.add(capture::Chunk::events, 0, input);
        file.add(capture::Chunk::ending, 0, capture::Encoder().members(capture::Ending{}));
    }
    capture::Summary summary;
    return accepted([&] { summary = capture::summarise(path); }) && summary.ending && summary.damage.empty();
}

} // namespace bufscope::fuzz
