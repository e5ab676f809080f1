#include "capture/summary.hpp"
#include "files/pickle.hpp"
#include "fuzz/targets.hpp"
#include "replay/diff.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace bufscope::fuzz {
namespace {

std::string file_holding(std::string_view bytes) {
    static const int descriptor = memfd_create("capture", MFD_CLOEXEC);
    std::string path = "/proc/self/fd/" + std::to_string(descriptor);
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

} // namespace

bool capture_target(std::string_view input) {
    const std::string path = file_holding(input.starts_with(capture::file_signature) ? input : "");
    if (!input.starts_with(capture::file_signature)) {
        capture::FileWriter file(path, {.contents = true});
        file.add(capture::Chunk::events, 0, input);
        file.add(capture::Chunk::ending, 0, capture::Encoder().members(capture::Ending{}));
    }
    accepted([&] { ensure(!replay::compare_runs(path, path, {}).difference, "a run is the same as itself"); });
    capture::Summary summary;
    return accepted([&] { summary = capture::summarise(path); }) && summary.ending && summary.damage.empty();
}

bool pickle_target(std::string_view input) {
    files::InputBytes bytes(input);
    if (!accepted([&] { files::read_pickle(bytes); })) {
        return false;
    }
    accepted([&] {
        const capture::Summary summary = capture::summarise(file_holding(input));
        ensure(summary.ending && summary.damage.empty(), "a snapshot becomes a sound capture");
    });
    return true;
}

} // namespace bufscope::fuzz
