// The fuzzers' inputs, through their targets.
#include "files/files.hpp"
#include "fuzz/targets.hpp"
#include "support/support.hpp"

namespace bufscope::test {
namespace {

/// By name.
std::map<std::string, std::string> fuzz_inputs(const char* kind, std::string_view target) {
    std::map<std::string, std::string> inputs;
    std::error_code absent;
    for (const auto& file : std::filesystem::directory_iterator(test_file("fuzz") / kind / target, absent)) {
        inputs[file.path().string()] = files::read_start(file, file.file_size());
    }
    return inputs;
}

TEST(Fuzzing, EachTargetAcceptsItsSeedsAndSurvivesTheirStarts) {
    for (const fuzz::Target& target : fuzz::targets) {
        std::map<std::string, std::string> seeds = fuzz_inputs("seeds", target.name);
        if (target.name == "protocol") {
            for (const std::string& seed : fuzz::protocol_seeds()) {
                seeds[std::to_string(seeds.size())] = seed;
            }
        }
        EXPECT_FALSE(seeds.empty()) << target.name;
        for (const auto& [name, seed] : seeds) {
            SCOPED_TRACE(name);
            EXPECT_TRUE(target.run(seed));
            for (std::size_t length = 0; length < seed.size(); length += 1 + seed.size() / 64) {
                EXPECT_NO_THROW(target.run(seed.substr(0, length))) << length;
            }
        }
    }
}

TEST(Fuzzing, WhatWasFoundStaysFixed) {
    for (const fuzz::Target& target : fuzz::targets) {
        for (const auto& [name, input] : fuzz_inputs("found", target.name)) {
            EXPECT_NO_THROW(target.run(input)) << name;
        }
    }
}

} // namespace
} // namespace bufscope::test
