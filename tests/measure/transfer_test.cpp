#include "measure/run.hpp"
#include "support/support.hpp"

namespace bufscope::test {
namespace {

ON_EVERY_DEVICE(Transfer);

TEST_P(Transfer, EverySeriesIsVerifiedOrSkippedWithAReason) {
    std::vector<Measurement> points;
    measure::run_experiment({"transfer", device.id(), {1001}},
                            [&](const Measurement& point) { points.push_back(point); });
    ASSERT_EQ(points.size(), 10);
    for (const Measurement& point : points) {
        SCOPED_TRACE(point.series);
        if (point.skipped()) {
            EXPECT_EQ(point.series, "fill driver") << point.notes.at(0);
            continue;
        }
        EXPECT_TRUE(point.verified);
        EXPECT_GE(point.samples_ns.size(), 5);
        EXPECT_EQ(point.gbps, point.route == Route::zero_copy ? std::nullopt : std::optional(1001 / *point.median_ns));
        EXPECT_TRUE(device.info().device_clock.available || !point.device_clock);
    }
    EXPECT_EQ(points.back().traffic_gbps, 2 * *points.back().gbps);
    EXPECT_EQ(code_of([&] { measure::run_experiment({"transfer", device.id(), {1ULL << 60}}, {}); }), "out-of-memory");
    EXPECT_EQ(code_of([&] { measure::run_experiment({"warp", device.id()}, {}); }), "no-such-name");
}

} // namespace
} // namespace bufscope::test
