// Made-up measurements with known answers.
#pragma once

#include "report/run.hpp"

#include <gtest/gtest.h>

namespace bufscope::test {

/// Five samples, whose quartiles lie `spread` to either side of `ns`.
inline Measurement timed(const std::string& experiment, const std::string& series, std::uint64_t bytes, double ns,
                         double spread = 0.01, std::optional<std::uint64_t> setting = {}) {
    Measurement point{experiment, series, "cuda:0", bytes};
    for (const double step : {0.0, -1.0, 1.0, -1.2, 1.2}) {
        point.samples_ns.push_back(ns * (1 + step * spread));
    }
    point.median_ns = point.host_ns = ns;
    point.gbps = static_cast<double>(bytes) / ns;
    point.traffic_gbps = 2 * *point.gbps;
    point.verified = true;
    point.setting = setting;
    return point;
}

/// 1 GiB at this rate.
inline Measurement rated(const std::string& experiment, const std::string& series, double gbps,
                         std::optional<std::uint64_t> setting = {}) {
    return timed(experiment, series, 1 << 30, (1 << 30) / gbps, 0.01, setting);
}

inline Measurement skipped_point(const std::string& series, std::uint64_t bytes, const std::string& reason) {
    return {.experiment = "transfer",
            .series = series,
            .device = "cuda:0",
            .bytes = bytes,
            .outcome = Measurement::Outcome::skipped,
            .reason = reason};
}

inline report::DeviceFacts card(bool gpu = true) {
    return {"cuda:0", "Card", "CUDA", "1.0", gpu, R"({"id": "cuda:0", "name": "Card"})"};
}

inline report::Run run_of(std::vector<Measurement> points) {
    return {.machine = {.devices = {card()}}, .results = std::move(points), .name = "saved.json"};
}

inline testing::AssertionResult holds_text(const std::string& text, const std::string& part) {
    return testing::AssertionResult(text.find(part) != std::string::npos) << "'" << part << "' in: " << text;
}

} // namespace bufscope::test
