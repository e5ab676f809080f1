// libFuzzer's entry points. It leaves alone the flag that chooses the target, since that starts with two hyphens.
#include "fuzz/targets.hpp"

#include <cstdint>
#include <fstream>
#include <iostream>
#include <span>

namespace {

const bufscope::fuzz::Target* chosen_target = nullptr;

} // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
    const std::span arguments(*words, static_cast<std::size_t>(*count));
    for (const bufscope::fuzz::Target& target : bufscope::fuzz::targets) {
        if (arguments.size() > 2 && arguments[1] == "--target=" + std::string(target.name)) {
            chosen_target = &target;
        }
    }
    if (chosen_target == nullptr) {
        std::cerr << "Usage: bufscope-fuzz --target=NAME CORPUS_FOLDER|INPUT_FILE [libFuzzer's arguments]\n";
        std::exit(2);
    }
    if (const std::filesystem::path corpus = arguments[2]; chosen_target->name == "protocol" && is_directory(corpus)) {
        for (int number = 0; const std::string& seed : bufscope::fuzz::protocol_seeds()) {
            std::ofstream(corpus / ("seed-" + std::to_string(number++)), std::ios::binary) << seed;
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    chosen_target->run({reinterpret_cast<const char*>(data), size});
    return 0;
}
