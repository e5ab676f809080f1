#include "language/words.hpp"
#include "log/access_tree.hpp"
#include "log/race_model.hpp"
#include "log/watched_run.hpp"

#include <cstring>

namespace bufscope::test {
namespace {

/// No false alarm, and no race goes without a flag.
void expect_races_of(const RaceModel& model, const std::vector<timeline::Race>& found) {
    std::map<std::size_t, std::set<std::size_t>> rivals;
    for (const timeline::Race& race : found) {
        const std::size_t first = race.first.number, second = race.second.number;
        ASSERT_TRUE(model.race(first, second)) << "false alarm " << first << ' ' << second << '\n' << model.script();
        rivals[first].insert(second);
        rivals[second].insert(first);
    }
    for (std::size_t later = 0; later < model.lines.size(); ++later) {
        std::map<std::size_t, std::size_t> last_on_queue;
        bool plain = !model.lines[later].was_held;
        for (std::size_t earlier = 0; earlier < later; ++earlier) {
            const RaceModel::Line& line = model.lines[earlier];
            if (model.race(earlier, later)) {
                ASSERT_TRUE(rivals.contains(later) || (line.was_held && rivals.contains(earlier)))
                    << "missed " << earlier << ' ' << later << '\n'
                    << model.script();
                last_on_queue[line.queue] = earlier;
                plain = plain && !line.was_held && !line.result.schedule.is_launch;
            }
        }
        for (const auto& [queue, earlier] : last_on_queue) {
            ASSERT_TRUE(!plain || !model.in_order(earlier) ||
                        last_on_queue.size() > timeline::RaceFinder::max_partners || rivals[later].contains(earlier))
                << "not the last of its queue: " << earlier << ' ' << later << '\n'
                << model.script();
        }
    }
}

TEST(Races, AgreeWithBruteForce) {
    std::size_t racy = 0;
    constexpr unsigned seeds = 400;
    for (unsigned seed = 0; seed < seeds && !HasFatalFailure(); ++seed) {
        const RaceModel model({.device = seed % 4 == 0 ? "host" : "cuda:0", .launches = true}, seed, 6 + seed % 60);
        timeline::RaceFinder finder;
        std::vector<timeline::Race> found;
        for (std::size_t line = 0; line < model.lines.size(); ++line) {
            std::ranges::move(finder.add(line, model.lines[line].result), std::back_inserter(found));
        }
        expect_races_of(model, found);
        racy += found.empty() ? 0 : 1;
    }
    EXPECT_GT(racy, seeds / 4);
    EXPECT_LT(racy, seeds - 20);
}

ON_EVERY_DEVICE(RacesOnDrivers);

/// For scripts that race on purpose.
class RacingScripts : public OnDevice {
    void SetUp() override {
        if (thread_sanitizer) {
            GTEST_SKIP() << "the sanitizer would report the script's own race";
        }
    }
};
INSTANTIATE_TEST_SUITE_P(Devices, RacingScripts, testing::ValuesIn(device_ids()), device_test_name);

using RacePairs = std::vector<std::pair<std::size_t, std::size_t>>;

RacePairs races_in(Interpreter& interpreter, const std::string& lines) {
    WatchedRun watched(interpreter);
    watched.run(lines + "\nwait").finish();
    RacePairs pairs;
    for (const timeline::Race& race : watched.races) {
        pairs.emplace_back(race.first.number, race.second.number);
    }
    return pairs;
}

void expect_believable_times(const timeline::Timeline& drawn) {
    for (const timeline::Bar& bar : drawn.bars()) {
        ASSERT_EQ(bar.fate, timeline::Bar::Fate::ran) << bar.number;
        ASSERT_TRUE(std::ranges::is_sorted(
            std::array{std::int64_t{0}, bar.queued, bar.submitted, bar.started, bar.ended, drawn.end()}))
            << bar.number;
    }
    // Where both have the same kind of clock, nothing is drawn as running before what it waited for has ended.
    for (const auto& [first, second] : drawn.arrows()) {
        const timeline::Bar& from = drawn.bars()[first];
        const timeline::Bar& to = drawn.bars()[second];
        if (!from.on_host && !to.on_host && from.source == to.source && from.source != timeline::Source::watched) {
            ASSERT_LE(from.ended, to.started) << from.number << " before " << to.number;
        }
    }
}

TEST_P(RacingScripts, ARaceThatIsMeantHidesNoOther) {
    const auto findings = [&](const std::string& lines) {
        WatchedRun watched(interpreter);
        watched.run(lines + "\nwait").finish();
        return std::ranges::count_if(watched.races, &timeline::Race::is_finding);
    };
    run("alloc a u8 64\nqueue q");
    EXPECT_EQ(findings("fill a 1 event=e\nfill a 2 queue=q"), 1);
    EXPECT_EQ(findings("expect-race fill a 1 event=e\nfill a 2 queue=q"), 0);
    EXPECT_EQ(findings("fill a 1 event=e\nexpect-race fill a 2 queue=q"), 0);
    EXPECT_EQ(findings("fill a 1 event=e\nexpect-race fill a 3 event=f\nfill a 2 queue=q"), 1);
}

TEST_P(RacesOnDrivers, AnUnmapComesAfterItsMapOnAnyQueue) {
    EXPECT_EQ(races_in(interpreter,
                       "alloc a u8 8\nqueue q\ngate g\nmap m a rw after=g event=e\nunmap m queue=q event=u\nopen g"),
              RacePairs{});
}

TEST_P(RacesOnDrivers, InterleavedViewsAndRectanglesDoNotRace) {
    run("alloc a u8 64\nalloc b u8 64\nqueue q\nview even a u8 shape=8,4 strides=2,16\nview odd a[1:] u8 shape=32 "
        "strides=2");
    EXPECT_EQ(races_in(interpreter, "fill even 1 event=e\nfill odd 2 queue=q"), RacePairs{});
    EXPECT_EQ(races_in(interpreter, "fill even 1 event=e\nfill a[50] 2 queue=q"), (RacePairs{{0, 1}}));
    EXPECT_EQ(races_in(interpreter, "unchecked copy-rect b a size=4,4,1 dst-pitch=8,0 event=e\n"
                                    "unchecked copy-rect b a size=4,4,1 dst=4,0,0 dst-pitch=8,0 queue=q"),
              RacePairs{});
}

TEST_P(RacesOnDrivers, RandomScriptsHaveTheModelsRacesAndElseItsBytes) {
    run("alloc b0 u8 64\nalloc b1 u8 64\nalloc b2 u8 64 on=host");
    for (unsigned seed = 0; seed < 24 && !HasFatalFailure(); seed += thread_sanitizer ? 2 : 1) { // The odd ones race.
        const bool careful = seed % 2 == 0;
        const RaceModel model({device.id(), device.info().out_of_order_queues.available, false, careful}, seed, 36);
        run("fill b0 0\nfill b1 0\nfill b2 0");
        WatchedRun watched(interpreter);
        for (const RaceModel::Line& line : model.lines) {
            watched.run(line.text);
        }
        watched.finish();
        expect_races_of(model, watched.races);
        expect_believable_times(watched.drawn);
        for (std::size_t b = 0; careful && b < model.memory.size(); ++b) {
            ASSERT_EQ(std::memcmp(bytes_of(fmt::format("b{}", b)).data(), model.memory[b].data(), RaceModel::size), 0)
                << model.script();
        }
        run("free q1\nfree q2\nfree qh\nfree qo");
    }
}

TEST_P(RacingScripts, AForgottenWaitIsExplainedAndItsAdviceCuresIt) {
    WatchedRun watched(interpreter);
    watched.run("alloc a i32 64\nalloc b i32 64\nqueue q\nfill a 0");
    watched.run("fill a[8:24] 5 event=filled\ncopy a[16:32] b queue=q event=copied\nwait").finish();
    ASSERT_EQ(watched.races.size(), 1U);
    EXPECT_EQ(explain(watched.races[0], "line"), "line 4 (fill, on the default queue of " + device.id() +
                                                     ") writes a[16:24], line 5 (copy, on queue q) reads it, and "
                                                     "nothing orders them. Add after=filled to line 5.");
    EXPECT_EQ(races_in(interpreter, "fill a[8:24] 5 event=filled\ncopy a[16:32] b queue=q event=copied after=filled"),
              RacePairs{});
}

TEST_P(RacingScripts, AFreedBufferKeepsItsNameWhileItsWorkWaits) {
    WatchedRun watched(interpreter);
    watched
        .run("alloc a u8 8\nmove a host\nmove a host\nqueue q on=host\ngate g\nfill a[:4] 1 event=e after=g\n"
             "fill a[2:] 2 event=f after=g queue=q\nfree a\nfree q\nalloc a u8 8\nopen g\nwait\nfree a")
        .finish();
    ASSERT_EQ(watched.races.size(), 1U);
    EXPECT_EQ(watched.races[0].place, "a[2:4]");
}

TEST_P(RacingScripts, BytesCountAndNotNames) {
    run("alloc a i32 64\nview v a[32:] u8\nalloc p u8 8,8\nalloc s u8 8,8\nqueue q\nfill a 0\nfill s 0");
    EXPECT_EQ(races_in(interpreter, "fill v 1 event=e\nread a[63] queue=q"), (RacePairs{{0, 1}}));
    EXPECT_EQ(races_in(interpreter, "fill v 1 event=e\nread a[31] queue=q"), RacePairs{});
    EXPECT_EQ(races_in(interpreter, "read a event=e\nread a queue=q"), RacePairs{});
    const std::string left = "copy-rect s p size=4,8,1 src-pitch=8,0 dst-pitch=8,0 event=e\n";
    const std::string right = "copy-rect s p size=4,8,1 src-pitch=8,0 dst-pitch=8,0 queue=q dst=";
    EXPECT_EQ(races_in(interpreter, left + right + "4,0,0"), RacePairs{});
    EXPECT_EQ(races_in(interpreter, left + right + "3,0,0"), (RacePairs{{0, 1}}));
}

TEST_P(RacingScripts, WhatBufscopeOrdersUnaskedIsNoRace) {
    run("alloc a i32 64\nqueue q\nfill a 0");
    EXPECT_EQ(races_in(interpreter, "fill a 1 event=e queue=q\nclone c a\nfill a 2"), RacePairs{});
    EXPECT_EQ(races_in(interpreter, "map m a rw event=e queue=q\nfill m 3 event=f\nunmap m\nread a"), RacePairs{});
    EXPECT_EQ(races_in(interpreter, "gate g\nfill a 1 event=e queue=q after=g\nfill a 2\nopen g"), RacePairs{});
    EXPECT_EQ(races_in(interpreter, "gate g\nfill a 1 event=e queue=q after=g\nfill a 2 event=f\nopen g"),
              (RacePairs{{1, 2}}));
    EXPECT_EQ(races_in(interpreter, "fill a 1 event=e queue=q\nmap m a read\nunmap m"), (RacePairs{{0, 1}}));
}

TEST_P(RacesOnDrivers, AKernelMayRace) {
    if (!device.info().user_kernels.available) {
        GTEST_SKIP() << device.info().user_kernels.reason;
    }
    run("alloc a i32 64\nalloc r i32 64 kernel=read\nqueue q\nfill r 0\nkernel k k.txt k source=" +
        as_word(is("cuda") ? "__global__ void k(int* a, const int* r) { a[0] = r[0]; }"
                           : "__kernel void k(__global int* a, __global const int* r) { a[0] = r[0]; }"));
    WatchedRun watched(interpreter);
    watched.run("launch k a r global=1 event=e\nread r queue=q\nread a[63] queue=q\nwait").finish();
    ASSERT_EQ(watched.races.size(), 1U);
    EXPECT_EQ(watched.races[0].title(), "possible race");
    EXPECT_EQ(watched.races[0].second.number, 2U);
}

TEST_P(RacesOnDrivers, UncheckedWorkRacesOnlyWithItsLike) {
    if (is("host")) {
        GTEST_SKIP() << "the host has no driver to go straight to";
    }
    run("alloc a u8 4\nqueue q");
    const std::string first = "unchecked write a 1 2 3 4 event=e\n";
    EXPECT_EQ(races_in(interpreter, first + "unchecked write a 4 3 2 1 queue=q event=f"), (RacePairs{{0, 1}}));
    EXPECT_EQ(races_in(interpreter, first + "unchecked write a 4 3 2 1 queue=q event=f after=e"), RacePairs{});
    EXPECT_EQ(races_in(interpreter, first + "read a queue=q"), RacePairs{});
    EXPECT_EQ(races_in(interpreter, "fill a 1 event=f queue=q\n" + first + "wait e"), RacePairs{});
}

} // namespace
} // namespace bufscope::test
