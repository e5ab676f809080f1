#include "support/support.hpp"

#include "core/text.hpp"

#include <fmt/format.h>

#include <numeric>
#include <random>

namespace bufscope::test {
namespace {

ON_EVERY_DEVICE(Strides);

/// Building a kernel takes calls too, so this counts only those that move bytes or launch.
std::size_t moving_calls(const Result& result) {
    return std::ranges::count_if(result.calls, [](const DriverCall& made) {
        const std::string& call = made.name;
        return call.starts_with("clEnqueue") || call.starts_with("cuMemcpy") || call.starts_with("cuLaunch") ||
               call.find("memcpy") != std::string::npos || call.starts_with("host_");
    });
}

TEST_P(Strides, AnyCommandOnAChannelsLastImageTakesAFewCallsAndFootprints) {
    const std::uint64_t side = is_slow() ? 66 : 300, plane = side * side;
    run(fmt::format("alloc a u8 3,{0},{0}\nalloc b u8 {0},{0},3\nalloc h u8 {0},{0},3 on=host\n"
                    "view v a u8 shape={0},{0},3 strides={0},1,{1}\ngenerate a random seed=1",
                    side, plane));
    const std::vector<std::byte> planes = bytes_of("a");
    std::vector<std::byte> pixels(planes.size());
    for (std::uint64_t i = 0; i < pixels.size(); ++i) {
        pixels[i] = planes[i % 3 * plane + i / 3];
    }
    EXPECT_EQ(bytes_of("v"), pixels);
    EXPECT_EQ(interpreter.peek({.name = "v", .offset_bytes = 4, .bytes = 5000}).bytes,
              std::vector(pixels.begin() + 4, pixels.begin() + 5004));
    for (const char* line : {"copy v b", "stats v", "histogram v", "expect v from=b", "read v into=h", "write v from=h",
                             "copy b v via=driver", "copy b v via=staged", "copy b[1:12000] v[1:]", "map m v rw",
                             "unmap m", "clone c v"}) {
        const Result result = attempt(line);
        if (result.error && result.error->code == ErrorCode::unsupported && std::string(line).ends_with("driver")) {
            continue;
        }
        ASSERT_TRUE(result.ok()) << line << ": " << result.error->message;
        EXPECT_LE(moving_calls(result), 16) << line;
        EXPECT_LE(result.schedule.accesses.size(), 4) << line;
        EXPECT_LE(result.report->touched.size(), 4) << line;
    }
    EXPECT_EQ(bytes_of("a"), planes);
    EXPECT_EQ(bytes_of("c"), pixels);
    run("fill v 1 2 3");
    EXPECT_EQ(std::get<Stats>(*run(fmt::format("stats a[{}:+{}]", plane, plane)).analysis).sum,
              std::to_string(2 * plane));
}

TEST_P(Strides, RandomLayoutsGatherAndScatterAsTheirIndexesSay) {
    std::mt19937 random(13);
    for (int round = 0; round < 24; ++round) {
        const std::uint64_t size = 1ULL << random() % 4, dimensions = round == 0 ? 10 : 1 + random() % 4;
        std::vector<std::uint64_t> shape, strides;
        std::uint64_t reach = 1, count = 1;
        while (shape.size() < dimensions) {
            const auto at = static_cast<std::ptrdiff_t>(random() % (shape.size() + 1));
            const std::uint64_t extent = round == 0 ? 2 : 2 + random() % 6, stride = reach + random() % 3;
            shape.insert(shape.begin() + at, extent);
            strides.insert(strides.begin() + at, stride);
            reach += (extent - 1) * stride;
            count *= extent;
        }
        const char* flags = std::array{"", "", "kernel=read", "kernel=write"}.at(round % 4);
        const char* via = round % 8 == 1 ? "kernel" : round % 3 == 2 ? "staged" : "auto";
        const std::uint64_t first = random() % count, end = first + 1 + random() % (count - first);
        SCOPED_TRACE(fmt::format("round {}", round));
        run(fmt::format("alloc a u{0} {1} {2}\ngenerate a random seed=1\nview v a u{0} shape={3} strides={4}\n"
                        "alloc p u{0} {5}\ngenerate p random seed=2",
                        8 * size, reach, flags, fmt::join(shape, ","), fmt::join(strides, ","), end - first));
        std::vector<std::byte> root = bytes_of("a"), gathered;
        const std::vector<std::byte> packed = bytes_of("p");
        for (std::uint64_t i = first; i < end; ++i) {
            std::uint64_t offset = 0;
            for (std::uint64_t axis = shape.size(), rest = i; axis-- > 0; rest /= shape[axis]) {
                offset += rest % shape[axis] * strides[axis] * size;
            }
            gathered.insert(gathered.end(), &root[offset], &root[offset] + size);
            std::copy_n(&packed[(i - first) * size], size, &root[offset]);
        }
        EXPECT_EQ(interpreter.peek({.name = "v", .offset_bytes = first * size, .bytes = gathered.size()}).bytes,
                  gathered);
        EXPECT_EQ(bytes_of(fmt::format("v[{}:{}]", first, end)), gathered);
        run(fmt::format("copy p v[{}:{}] via={}", first, end, via));
        EXPECT_EQ(bytes_of("a"), root);
        run("free v\nfree a\nfree p");
    }
}

TEST_P(Strides, ARectangleCrossesBetweenDevicesInOnePiece) {
    run("alloc h u8 16000 on=host\ngenerate h iota\nalloc d u8 24000\nfill d 9");
    const Result result = run("copy-rect h d size=1,8000,1 src-pitch=2,0 dst-pitch=3,0");
    EXPECT_LE(moving_calls(result), 8);
    run("expect d[:7] 0 9 9 2 9 9 4\nexpect d[23997:] 126 9 9");
}

} // namespace
} // namespace bufscope::test
