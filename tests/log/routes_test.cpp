// The route that the memory map draws, against the calls that the driver really got.
#include "apis/calls.hpp"
#include "support/support.hpp"

#include <fmt/core.h>

#include <set>

#include <sched.h>

namespace bufscope::test {
namespace {

ON_EVERY_DEVICE(RoutesOnDrivers);

/// Its points in order, such as "buffer staging buffer". A gap in the way shows as "|".
std::string way_of(const Result& result) {
    constexpr std::array names{"buffer", "command", "file", "staging", "pinned", "temporary", "kernel", "pages"};
    std::string way;
    const HopPoint* at = nullptr;
    for (const Hop& hop : result.schedule.hops) {
        if (at == nullptr || *at != hop.from) {
            way += fmt::format("{}{}", at == nullptr ? "" : " | ", names.at(static_cast<std::size_t>(hop.from.sort)));
        }
        way += fmt::format(" {}", names.at(static_cast<std::size_t>(hop.to.sort)));
        at = &hop.to;
    }
    return way;
}

void expect_the_calls_of_the_hops(const Result& result, const char* line) {
    std::set<std::string> drawn, made;
    for (const Hop& hop : result.schedule.hops) {
        if (hop.by.starts_with("cl") || hop.by.starts_with("cu")) {
            drawn.insert(hop.by.substr(0, hop.by.find_first_of(",:")));
        }
    }
    for (const std::string& call : call_lines(result.calls)) {
        for (const char* mover : {"clEnqueueRead", "clEnqueueWrite", "clEnqueueCopy", "clEnqueueFill", "clEnqueueMap",
                                  "cuMemcpy", "cuMemset"}) {
            if (const std::size_t at = call.find(mover); at < call.find('(')) {
                made.insert(call.substr(at, call.find('(') - at));
            }
        }
        // A kernel is a stop of its own, unless it only packs.
        std::erase_if(drawn, [&](const std::string& name) {
            return name.ends_with("Kernel") && call.find(name) != std::string::npos;
        });
    }
    EXPECT_EQ(drawn, made) << line << ": " << way_of(result);
    EXPECT_FALSE(way_of(result).empty() || way_of(result).find('|') != std::string::npos)
        << line << ": " << way_of(result);
}

TEST_P(RoutesOnDrivers, NameTheCallsThatMovedTheBytes) {
    run("alloc a f32 64\nalloc b f32 64\nalloc n i16 64\nalloc h f32 64 on=host\nalloc w i16 64 on=host\nalloc p f32 "
        "8,8 pitch=auto\n"
        "alloc barred f32 64 host=none\nfill a 1\nfill h 2\nfill w 3");
    for (const char* line : {"write a 1 2",
                             "read a[:2]",
                             "copy a b",
                             "copy a b via=staged",
                             "copy a b via=kernel",
                             "copy a h",
                             "copy h a",
                             "copy a n",
                             "copy w a",
                             "copy a w",
                             "copy h p",
                             "copy p b",
                             "copy h barred",
                             "copy barred h",
                             "fill a 3",
                             "fill a 3 via=staged",
                             "fill a[:63] 1 2 3",
                             "generate a iota",
                             "copy-rect a b size=8,2,1",
                             "copy-rect h b size=8,2,1",
                             "clone c a on=host"}) {
        expect_the_calls_of_the_hops(run(line), line);
    }
}

TEST_P(RoutesOnDrivers, ShowTheFastRoutesOfLargeTransfers) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) < 2 || is_slow()) {
        GTEST_SKIP() << "the fast routes need two cores and a real driver";
    }
    run("alloc a u8 16MiB\nalloc h u8 16MiB on=host");
    const bool card = device.info().platform.starts_with("NVIDIA") || is("cuda");
    const bool mapped = is("opencl") && !device.info().gpu && run("map m a read").report->route == Route::zero_copy;
    attempt("unmap m");
    for (const char* line : {"write a from=h", "read a into=h"}) {
        const Result result = run(line);
        EXPECT_EQ(way_of(result), is("host") ? "buffer kernel buffer"
                                  : card     ? "buffer pinned buffer"
                                             : "buffer buffer")
            << line;
        EXPECT_EQ(result.schedule.hops.at(0).by.starts_with("clEnqueueMapBuffer"), mapped) << line;
        expect_the_calls_of_the_hops(result, line);
    }
}

TEST_P(RoutesOnDrivers, ShowStagingAndZeroCopy) {
    const std::uint64_t a = run("alloc a f32 64").buffer->allocation;
    run("alloc b f32 64");
    EXPECT_EQ(way_of(run("write a 1 2")), "command buffer");
    EXPECT_EQ(way_of(run("copy a b via=driver")), "buffer buffer");
    EXPECT_EQ(way_of(run("copy a b via=staged")), "buffer staging buffer");
    EXPECT_EQ(way_of(run("copy a b via=kernel")), "buffer kernel buffer");
    // Clover's compiler cannot build the analysis kernels, so the host gets a copy. Its rectangles are faulty too.
    const bool clover = device.info().platform == "Clover";
    EXPECT_EQ(way_of(run("stats a[:2]")), clover ? "buffer temporary kernel command" : "buffer kernel command");
    run("view odd a f32 shape=32 strides=2");
    EXPECT_EQ(way_of(run("find odd 1")), "buffer temporary kernel command");
    EXPECT_EQ(way_of(run("copy odd b")), clover ? "buffer kernel temporary buffer" : "buffer temporary buffer");
    const Result map = run("map m a read");
    const Hop there = map.schedule.hops.at(0), back = run("unmap m").schedule.hops.at(0);
    EXPECT_EQ(there.from.allocation, a);
    EXPECT_EQ(there.to.allocation, map.buffer->allocation);
    EXPECT_EQ(there.load, map.report->route == Route::zero_copy ? Hop::Load::nothing : Hop::Load::bytes);
    EXPECT_EQ(back.from, there.to);
    EXPECT_EQ(back.load, Hop::Load::nothing);
}

} // namespace
} // namespace bufscope::test
