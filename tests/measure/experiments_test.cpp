#include "core/experiments.hpp"
#include "measure/run.hpp"
#include "support/support.hpp"

#include <map>
#include <set>

namespace bufscope::test {
namespace {

ON_EVERY_DEVICE(Experiments);

constexpr measure::Effort least_effort{.batch_ns = 2e5, .point_ns = 0};

std::vector<Measurement> points_of(const BenchRequest& request, const measure::Effort& effort = least_effort) {
    std::vector<Measurement> points;
    measure::run_experiment(request, [&](const Measurement& point) { points.push_back(point); }, effort);
    return points;
}

bool has_note(const Measurement& point, std::string_view start) {
    return std::ranges::any_of(point.notes, [&](const Note& note) { return note.text.starts_with(start); });
}

void expect_sound(const Measurement& point, const DeviceInfo& info) {
    EXPECT_TRUE(point.verified);
    EXPECT_GE(point.samples_ns.size(), 5);
    EXPECT_EQ(point.median_ns, measure::median(point.samples_ns));
    EXPECT_GT(point.median_ns, 0);
    EXPECT_GT(point.host_ns, 0);
    EXPECT_EQ(point.median_ns, point.device_clock ? point.device_ns : point.host_ns);
    EXPECT_TRUE(info.device_clock.available || !point.device_ns);
    EXPECT_EQ(point.route == Route::zero_copy, has_note(point, note::zero_copy));
    EXPECT_FALSE(point.route == Route::zero_copy && point.gbps);
    EXPECT_EQ(point.fits_in_cache, has_note(point, note::in_cache));
}

TEST_P(Experiments, EveryPointIsVerifiedOrSkippedForAKnownReason) {
    constexpr std::uint64_t bytes = 4501; // No multiple of any width, and more than one group of vectors.
    for (const Experiment& experiment : experiments()) {
        std::set<std::pair<std::string, std::uint64_t>> seen;
        for (const Measurement& point : points_of({std::string(experiment.name), device.id(), {bytes}})) {
            SCOPED_TRACE(point.experiment + ": " + point.series);
            EXPECT_TRUE(seen.emplace(point.series, point.setting.value_or(0)).second);
            EXPECT_EQ(point.bytes, bytes);
            EXPECT_EQ(point.setting.has_value(), experiment.setting.has_value());
            EXPECT_EQ(peer_ends(point.series) && experiment.matrix, experiment.matrix);
            const bool impossible = (experiment.name == "managed" && !has(Kind::managed)) ||
                                    (point.series.starts_with("fill driver") && device.info().platform == "Clover");
            ASSERT_EQ(point.skipped(), impossible) << point.reason;
            if (point.skipped()) {
                EXPECT_EQ(point.outcome, Measurement::Outcome::unsupported) << point.reason;
            } else {
                expect_sound(point, device.info());
            }
        }
        EXPECT_FALSE(seen.empty());
        for (const std::string_view name : experiment.main_series) {
            EXPECT_TRUE(seen.contains({std::string(name), 0})) << name;
        }
    }
}

TEST_P(Experiments, RatesCountTheBytesThatMoved) {
    using Counts = std::map<std::string, std::pair<double, double>>; // Payload and traffic by series.
    const auto expect_counts = [&](const char* experiment, const Counts& counts) {
        BenchRequest request{experiment, device.id(), {1024}};
        for (const auto& [name, bytes] : counts) {
            request.series.push_back(name);
        }
        std::size_t checked = 0;
        for (const Measurement& point : points_of(request)) {
            if (counts.contains(point.series) && point.setting.value_or(16) == 16) {
                EXPECT_NEAR(point.gbps.value() * *point.median_ns, counts.at(point.series).first, 1e-6);
                EXPECT_NEAR(*point.traffic_gbps * *point.median_ns, counts.at(point.series).second, 1e-6);
                ++checked;
            }
        }
        EXPECT_EQ(checked, counts.size());
    };
    expect_counts("transfer",
                  {{"write pinned", {1024, 1024}}, {"fill auto 12B", {1020, 1020}}, {"copy kernel", {1024, 2048}}});
    expect_counts("duplex", {{"both directions", {2048, 2048}}});
    expect_counts("copy", {{"convert f32 to f16", {1024, 1536}}});
    expect_counts("stream", {{"scale", {1024, 2048}}, {"triad", {1024, 3072}}, {"dot", {1024, 2048}}});
    expect_counts("stride", {{"stride", {256, 512}}, {"offset", {1008, 2016}}});
}

TEST_P(Experiments, AClockThatIsNotUsedIsExplained) {
    const Measurement point = points_of({"copy", device.id(), {4096}, {"driver"}}).at(0);
    EXPECT_EQ(has_note(point, "the device's clock is not used"), !point.device_clock && !is("host"));
}

TEST_P(Experiments, TooSmallASizeIsASkip) {
    for (const char* experiment : {"overlap", "stream", "stride", "latency"}) {
        for (const Measurement& point : points_of({experiment, device.id(), {3}})) {
            EXPECT_EQ(point.outcome, Measurement::Outcome::skipped) << experiment;
            EXPECT_TRUE(point.reason.starts_with("this needs a size of at least")) << point.reason;
        }
    }
}

TEST_P(Experiments, BadRequestsAreRefused) {
    const auto code = [&](const BenchRequest& request) { return code_of([&] { points_of(request); }); };
    EXPECT_EQ(code({"transfer", device.id(), {4096, 1ULL << 60}}), "out-of-memory");
    EXPECT_EQ(code({"transfer", device.id(), {0}}), "bad-value");
    EXPECT_EQ(code({"transfer", device.id(), std::vector<std::uint64_t>(1001, 64)}), "too-large");
    EXPECT_EQ(code({"warp", device.id()}), "no-such-name");
    EXPECT_EQ(code({"stream", device.id(), {64}, {"tirad"}}), "no-such-name");
}

TEST(Sweep, SizesRiseAndComeOnce) {
    const std::vector<Measurement> points = points_of({"STREAM", "host", {256, 64, 256}, {"Triad"}});
    ASSERT_EQ(points.size(), 2);
    EXPECT_EQ(points[0].bytes, 64);
    EXPECT_EQ(points[1].bytes, 256);
    EXPECT_EQ(points[1].experiment, "stream");
}

TEST(Sweep, OutOfTimeItSkipsWhatIsLeftAndLeavesMostMemory) {
    const std::vector<Measurement> points = points_of({"stream", "host"}, {.sweep_ns = 0});
    ASSERT_FALSE(points.empty());
    EXPECT_LE(points.back().bytes, Device::host().info().memory_bytes / 16);
    for (const Measurement& point : points) {
        EXPECT_TRUE(point.reason.starts_with("a default run has no time left"));
    }
}

TEST(Sweep, CancellingKeepsWhatWasMeasured) {
    struct Canceller : Observer {
        bool cancelled() override { return points == 3; }
        int points = 0;
    };
    const auto canceller = std::make_shared<Canceller>();
    const ObserverScope scope(canceller);
    const auto count = [&](const Measurement& point) { canceller->points += point.verified ? 1 : 100; };
    EXPECT_EQ(code_of([&] { measure::run_experiment({"transfer", "host"}, count, least_effort); }), "cancelled");
    EXPECT_EQ(canceller->points, 3);
}

} // namespace
} // namespace bufscope::test
