// Damaged .safetensors headers. The length in front is set to fit, which a fuzzer of whole files seldom achieves.
#include "files/fixtures.hpp"
#include "files/tensor_header.hpp"
#include "fuzz/targets.hpp"

#include <random>

namespace bufscope::test {
namespace {

std::string damaged_tensor_header(std::mt19937& random) {
    static const std::vector<std::string> tokens =
        split(R"({ } [ ] , : " \u0000 \ud800 0 1 -1 0.5 1e999 null true [] {} [0,0] 4294967296 18446744073709551615 )"
              R"("dtype" "shape" "data_offsets" "__metadata__" "a" "F4" "C64" "U8" "x":{"y":[1]},)",
              ' ');
    std::string text = R"({"__metadata__":{"k":"v","n":[1,{"m":2.5}]},)"
                       R"("a":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]},)"
                       R"("b":{"dtype":"F4","shape":[4,4],"data_offsets":[24,32]}})";
    for (std::size_t edits = 1 + random() % 3; edits > 0; --edits) {
        // Most edits replace a whole value, so that the text stays JSON and reaches the later checks.
        const std::size_t at = std::min(text.find_first_of("{[,:", random() % text.size()), text.size() - 1) + 1;
        const std::size_t length = random() % 4 != 0 ? text.find_first_of(",:]}", at) - at : random() % 3;
        text.replace(at, length, tokens[random() % tokens.size()]);
    }
    return text;
}

/// BUFSCOPE_MUTATIONS sets the number of rounds, for a longer run.
TEST(Fuzzing, ADamagedTensorHeaderIsRefusedOrReadsBack) {
    const char* const rounds = std::getenv("BUFSCOPE_MUTATIONS");
    std::mt19937 random(1);
    std::uint64_t read = 0, loaded_tensors = 0;
    for (std::uint64_t round = rounds != nullptr ? parse_count(rounds) : 2000; round > 0; --round) {
        const std::string json = damaged_tensor_header(random), file = safetensors(json, std::string(32, '\1'));
        SCOPED_TRACE(json);
        files::InputBytes input(file);
        std::optional<files::TensorHeader> header;
        if (!fuzz::accepted([&] { header.emplace(input); }) || header->tensors.empty()) {
            continue;
        }
        ++read;
        const std::string written = header->text();
        files::InputBytes again(written);
        ASSERT_EQ(files::TensorHeader(again).text(), written);
        for (const char* option : {"?array=a\n", "?array=b\n"}) {
            loaded_tensors += fuzz::npy_target(option + file) ? 1 : 0;
        }
    }
    EXPECT_GT(read, 0U);
    EXPECT_GT(loaded_tensors, 0U);
}

} // namespace
} // namespace bufscope::test
