// The memory test on every device, with faults put into its memory between its steps.
#include "core/trace.hpp"
#include "memory/state.hpp"
#include "memtest/arena.hpp"
#include "memtest/run.hpp"
#include "support/support.hpp"

#include <numeric>

namespace bufscope::test {
namespace {

using memtest::Arena;
using memtest::Step;
using Spoiler = std::function<void(Arena&, const Step&)>;
using Causes = std::vector<std::string>;

std::uint64_t peek_word(const AnyBuffer& word) {
    std::uint64_t value = 0;
    read_bytes(word, std::as_writable_bytes(std::span(&value, 1)));
    return value;
}

void change_words(const AnyBuffer& words, const std::function<std::uint64_t(std::uint64_t)>& change) {
    std::vector<std::uint64_t> values(words.size());
    read_bytes(words, std::as_writable_bytes(std::span(values)));
    std::ranges::transform(values, values.begin(), change);
    write_bytes(words, std::as_bytes(std::span(values)));
}

void flip_bit(Arena& arena, std::uint64_t address, int bit) {
    change_words(arena.words(address, 8), [bit](std::uint64_t word) { return word ^ 1ULL << bit; });
}

Spoiler stuck_at_one(std::uint64_t address, int bit, std::uint64_t bytes = 8) {
    return [=](Arena& arena, const Step&) {
        change_words(arena.words(address, bytes), [bit](std::uint64_t word) { return word | 1ULL << bit; });
    };
}

/// Spoils the memory after one step, counted from 0.
Spoiler after_step(int number, const std::function<void(Arena&)>& spoil) {
    return [=, count = 0](Arena& arena, const Step&) mutable {
        if (count++ == number) {
            spoil(arena);
        }
    };
}

Causes causes_in(const MemtestUpdate& result) {
    Causes causes;
    for (const MemtestFinding& finding : result.diagnosis) {
        causes.emplace_back(to_string(finding.cause));
    }
    return causes;
}

class Memtest : public OnDevice {
protected:
    /// Ragged, and over several blocks and slabs.
    MemtestUpdate test(std::vector<std::string> tests, const Spoiler& spoil = {}) {
        request.tests = std::move(tests);
        const auto lay_out = [&](memtest::Geometry& geometry) {
            geometry.slab_bytes = slab_bytes;
            geometry.block_bytes = 2 * slab_bytes;
            geometry.on_gpu = geometry.on_gpu || as_gpu;
        };
        memtest::run(request, [&](const MemtestUpdate& update) { last = update; }, {lay_out, spoil});
        return last;
    }

    bool is_pocl = device.info().platform == "Portable Computing Language";
    /// The GPU's kernel needs whole tiles.
    bool tiled = is_pocl || memtest::Geometry(device).on_gpu;
    std::uint64_t slab_bytes = is_slow() ? 1024 : tiled ? 512 << 10 : 16 << 10;
    std::uint64_t bytes = 2 * slab_bytes + (is_slow() ? 208 : tiled ? 300'016 : 9'008);
    MemtestRequest request{.device = device.id(), .bytes = bytes, .fade_seconds = 0, .seed = 1};
    bool as_gpu = false;
    MemtestUpdate last;
};
INSTANTIATE_TEST_SUITE_P(Devices, Memtest, testing::ValuesIn(device_ids()), device_test_name);

TEST_P(Memtest, SoundMemoryPassesAndTheTrafficIsCounted) {
    const MemtestUpdate result = test({});
    EXPECT_EQ(result.state, MemtestUpdate::State::complete);
    EXPECT_EQ(result.errors, 0U);
    EXPECT_EQ(result.bytes, bytes);
    EXPECT_EQ(result.blocks, 2U);
    EXPECT_TRUE(result.diagnosis.empty());
    // The first write of all takes the pages, and is not timed. Block move's halves depend on the device.
    const std::array<std::uint64_t, 9> sweeps{3, 16, 16, 10, 8, 22, 0, 4, 4};
    ASSERT_EQ(result.tests.size(), sweeps.size());
    for (std::size_t i = 0; i < sweeps.size(); ++i) {
        const MemtestScore& score = result.tests[i];
        EXPECT_EQ(score.passes, 1U);
        EXPECT_GT(score.seconds, 0);
        EXPECT_TRUE(sweeps[i] == 0 || score.traffic_bytes == sweeps[i] * bytes) << score.name;
    }
    EXPECT_EQ(result.tests.back().bus_bytes, 2 * bytes);
}

TEST_P(Memtest, TheDeviceWritesWhatTheHostExpects) {
    std::uint64_t compared = 0;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> held;
    test({}, [&](Arena& arena, const Step& step) {
        for (const auto& [address, word] : std::exchange(held, {})) {
            compared += step.expected_at(address) ? 1 : 0;
            EXPECT_EQ(step.expected_at(address).value_or(word), word) << address;
        }
        for (const std::uint64_t address : {std::uint64_t{0}, std::uint64_t{72}, slab_bytes + 8, bytes - 8}) {
            held.emplace_back(address, peek_word(arena.words(address, 8)));
        }
    });
    EXPECT_GT(compared, 120U);
}

TEST_P(Memtest, AFlippedBitIsRecordedAndCalledATransient) {
    const std::uint64_t address = bytes - 8;
    const MemtestUpdate result =
        test({"own-address"}, after_step(0, [&](Arena& arena) { flip_bit(arena, address, 40); }));
    EXPECT_EQ(result.errors, 1U);
    EXPECT_TRUE(result.errors_exact && result.bits_exact);
    EXPECT_EQ(result.bits_up.at(40), 1U);
    EXPECT_EQ(result.regions.back(), 1U);
    ASSERT_EQ(result.records.size(), 1U);
    const MemtestRecord& record = result.records[0];
    EXPECT_EQ(record.address, address);
    EXPECT_EQ(record.expected % (1ULL << 44), address);
    EXPECT_EQ(record.actual, record.expected | 1ULL << 40);
    EXPECT_EQ(record.second_read, record.actual);
    EXPECT_EQ(causes_in(result), Causes{"transient"});
}

TEST_P(Memtest, EachTestSeesAChangeAfterEachOfItsWrites) {
    // Modulo-20 checks a word once in all its steps.
    const std::array<std::uint64_t, 9> checks{2, 8, 8, 5, 4, 1, 5, 2, 2};
    const MemtestUpdate result = test({}, [&](Arena& arena, const Step& step) {
        if (step.action != Step::Action::wait && (step.kind != BS_MODULO || step.key >> 16 == bs_phase(72))) {
            flip_bit(arena, 72, 3);
        }
    });
    for (std::size_t i = 0; i < checks.size(); ++i) {
        // A block move leaves the lower half alone at every other step, and then overwrites it.
        EXPECT_EQ(result.tests.at(i).errors, checks[i]) << result.tests[i].name;
    }
}

TEST_P(Memtest, AStuckBitIsNamed) {
    const std::uint64_t address = slab_bytes + 40;
    const MemtestUpdate result = test({"moving-inversions", "block-move"}, stuck_at_one(address, 21));
    EXPECT_EQ(result.tests[0].errors, 3U);
    EXPECT_EQ(result.bits_up.at(21), result.errors);
    ASSERT_EQ(causes_in(result), Causes{"stuck-bit"});
    EXPECT_EQ(result.diagnosis[0].address, address);
    EXPECT_EQ(result.diagnosis[0].bits, 1U << 21);
    EXPECT_EQ(result.diagnosis[0].stuck_at, 1U);
}

TEST_P(Memtest, AStuckLineIsCountedExactly) {
    const MemtestUpdate result = test({"own-address", "moving-inversions"}, stuck_at_one(0, 63, slab_bytes));
    EXPECT_EQ(result.errors, 4 * slab_bytes / 8);
    EXPECT_TRUE(result.errors_exact && result.bits_exact);
    EXPECT_EQ(result.bits_up.at(63), result.errors);
    EXPECT_EQ(std::accumulate(result.regions.begin(), result.regions.end(), std::uint64_t{0}), result.errors);
    EXPECT_EQ(causes_in(result), Causes{"stuck-bit"});
}

TEST_P(Memtest, AliasedAddressesArePaired) {
    const std::uint64_t apart = 2 * slab_bytes;
    const MemtestUpdate result = test({"random", "block-move"}, [&](Arena& arena, const Step&) {
        copy(arena.words(64, 128), arena.words(apart + 64, 128));
    });
    EXPECT_EQ(result.tests[0].errors, 4 * 16U);
    ASSERT_EQ(causes_in(result), Causes{"aliased-addresses"});
    EXPECT_EQ(result.diagnosis[0].address, apart + 64);
    EXPECT_EQ(result.diagnosis[0].alias, 64U);
}

TEST_P(Memtest, StoppingAtTheFirstErrorStillFindsItsCause) {
    request.stop_at_error = true;
    request.passes = 0;
    const MemtestUpdate result = test({"moving-inversions", "random"}, stuck_at_one(8, 0));
    EXPECT_EQ(result.state, MemtestUpdate::State::stopped_at_error);
    EXPECT_EQ(result.errors, 1U);
    EXPECT_EQ(result.tests[1].traffic_bytes, 0U);
    EXPECT_EQ(causes_in(result), Causes{"stuck-bit"});
}

TEST_P(Memtest, ADamagedErrorLogIsAnErrorAndHidesNone) {
    const MemtestUpdate result = test({"own-address"}, after_step(0, [&](Arena& arena) {
                                          change_words(arena.error_log().words(), [](std::uint64_t) { return ~0ULL; });
                                          flip_bit(arena, slab_bytes, 7);
                                      }));
    EXPECT_EQ(result.errors, 2U);
    EXPECT_FALSE(result.errors_exact);
    EXPECT_EQ(result.records.size(), 1U);
    EXPECT_EQ(causes_in(result), (Causes{"transient", "unknown"}));
}

TEST_P(Memtest, TheGpuKernelCountsTheSameOnACpuDriver) {
    if (!is_pocl) {
        GTEST_SKIP() << "one CPU driver is enough";
    }
    as_gpu = true;
    const MemtestUpdate result = test({"bit-fade", "transfer"}, stuck_at_one(bytes - 8192, 9, 8192));
    EXPECT_EQ(result.tests.at(0).errors, 1024U);
    EXPECT_EQ(result.tests.at(1).errors, 1024U);
    EXPECT_EQ(result.diagnosis.at(0).address, bytes - 8192);
    EXPECT_EQ(causes_in(result), Causes{"stuck-bit"});
}

TEST_P(Memtest, AddressesPastFourGibibytesHaveTheirOwnPatterns) {
    const AnyBuffer words({Scalar::u64}, {32}, {.on = device});
    memtest::ErrorLog error_log(device, 256, memtest::Geometry(device).on_gpu);
    const std::uint64_t far = (5ULL << 32) + 4096;
    Step step{.kind = BS_ADDRESS, .bytes = 6ULL << 32};
    ASSERT_TRUE(error_log.sweep(step, far, words, words, {}));
    EXPECT_EQ(peek_word(words.slice(3, 1)) % (1ULL << 44), far + 24);
    step.mode = BS_CHECK;
    std::vector<memtest::Mismatch> mismatches;
    ASSERT_TRUE(error_log.sweep(step, 4096, words, words, [&](const auto& seen) { mismatches.push_back(seen); }));
    ASSERT_FALSE(mismatches.empty());
    EXPECT_EQ(step.owner_of(mismatches[0].actual, mismatches[0].address), far);
}

TEST_P(Memtest, ALoopEndsWhenCancelledAndKeepsItsResults) {
    struct Canceller : Observer {
        bool traces() const override { return false; }
        bool cancelled() override { return steps >= 7; }
        int steps = 0;
    };
    const auto canceller = std::make_shared<Canceller>();
    const ObserverScope scope(canceller);
    request.passes = 0;
    EXPECT_EQ(code_of([&] { test({"own-address"}, [&](Arena&, const Step&) { ++canceller->steps; }); }), "cancelled");
    EXPECT_EQ(last.state, MemtestUpdate::State::cancelled);
    EXPECT_EQ(last.passes, 2U);
}

TEST_P(Memtest, MoreThanTheDeviceHasIsRefused) {
    request.bytes = device.info().memory_bytes + 16;
    EXPECT_EQ(code_of([&] { test({}); }), "out-of-memory");
    EXPECT_EQ(last.bytes, 0U);
}

/// The diagnosis does not depend on the device.
MemtestUpdate test_host(std::vector<std::string> tests, const Spoiler& spoil, std::uint64_t passes = 1) {
    MemtestUpdate last;
    memtest::run({"host", 64 << 10, passes, std::move(tests), false, 0},
                 [&](const MemtestUpdate& update) { last = update; }, {.after_step = spoil});
    return last;
}

TEST(MemtestDiagnosis, ABitThatSometimesHoldsIsIntermittent) {
    const auto spoil = [count = 0](Arena& arena, const Step& step) mutable {
        if (count++ % 6 == 0) {
            stuck_at_one(4096, 2)(arena, step);
        }
    };
    EXPECT_EQ(causes_in(test_host({"moving-inversions"}, spoil, 2)), Causes{"intermittent"});
}

TEST(MemtestDiagnosis, BitsLostOnlyWhileWaitingAreFading) {
    const MemtestUpdate result = test_host({}, [](Arena& arena, const Step& step) {
        if (step.action == Step::Action::wait) {
            change_words(arena.words(2040, 16), [](std::uint64_t word) { return word & ~2ULL; });
        }
    });
    EXPECT_EQ(result.bits_down.at(1), 2U);
    EXPECT_EQ(causes_in(result), Causes{"fading"});
}

TEST(MemtestDiagnosis, ErrorsOnlyInTransfersPointToTheBus) {
    const MemtestUpdate result = test_host({}, [](Arena& arena, const Step& step) {
        if (step.action == Step::Action::upload) {
            flip_bit(arena, 1024, 1);
            flip_bit(arena, 8192, 50);
        }
    });
    EXPECT_EQ(causes_in(result), Causes{"bus"});
}

TEST(MemtestDiagnosis, SeveralFaultsAreToldApart) {
    const Spoiler once = after_step(0, [](Arena& arena) { flip_bit(arena, 50'000, 9); });
    const MemtestUpdate result = test_host({}, [&](Arena& arena, const Step& step) {
        once(arena, step);
        copy(arena.words(0, 4096), arena.words(4096, 4096));
        stuck_at_one(20'000, 12)(arena, step); // In a plain address, this bit would look like an alias.
    });
    EXPECT_EQ(causes_in(result), (Causes{"aliased-addresses", "stuck-bit", "transient"}));
    EXPECT_NE(result.diagnosis.at(0).summary.find("only in bit 12"), std::string::npos);
    EXPECT_FALSE(result.bits_exact);
}

TEST(MemtestDiagnosis, BlankMemoryIsNoAlias) {
    const MemtestUpdate result = test_host({"own-address"}, [](Arena& arena, const Step&) {
        change_words(arena.words(4096, 4096), [](std::uint64_t) { return 0; });
    });
    ASSERT_EQ(causes_in(result), Causes{"stuck-bit"});
    EXPECT_EQ(result.diagnosis[0].stuck_at, 0U);
}

} // namespace
} // namespace bufscope::test
