#include "report/export.hpp"
#include "report/json.hpp"
#include "report/points.hpp"
#include "report/svg.hpp"
#include "report/table.hpp"
#include "support/support.hpp"

#include <boost/pfr/core.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <random>
#include <set>
#include <sstream>

namespace bufscope::test {
namespace {

std::string refusal_of_report(const std::string& text) {
    try {
        report::parse_report(text, "old run.json");
    } catch (const Error& error) {
        return fmt::format("{}: {}", to_string(error.code()), error.what());
    }
    return "accepted";
}

std::string with_replaced(std::string text, const std::string& from, const std::string& to) {
    return text.replace(text.find(from), from.size(), to);
}

TEST(ReportFormat, TheFirstReportsStillOpen) {
    const report::Run run = report::read_report(test_file("report/format1.json"));
    ASSERT_EQ(run.results.size(), 3U);
    EXPECT_EQ(run.results[2].reason, "host has no managed memory, which needs CUDA");
    EXPECT_EQ(run.results[0].series, "write pinned");
    EXPECT_DOUBLE_EQ(*run.results[0].gbps, 4096 / *run.results[0].median_ns);
    EXPECT_TRUE(run.results[0].fits_in_cache && run.results[0].verified && run.complete);
    EXPECT_EQ(run.results[1].route, Route::zero_copy);
    EXPECT_FALSE(run.results[1].gbps);
    // The summaries are computed again, and all else comes back unchanged.
    std::ostringstream saved;
    saved << std::ifstream(test_file("report/format1.json")).rdbuf();
    const auto data_of = [](const std::string& text) {
        nlohmann::json json = nlohmann::json::parse(text);
        json.erase("summaries");
        return json;
    };
    EXPECT_EQ(data_of(report::to_json(run)), data_of(saved.str()));
}

TEST(ReportFormat, EveryFieldComesBack) {
    Measurement full = timed("stride", "stride \"é\"", (1ULL << 53) + 1, 1234.5678, 0.02, 64);
    full.device_clock = full.fits_in_cache = true;
    full.device_ns = 1000.25;
    full.peak_share = 0.5;
    full.route = Route::staged;
    full.notes = {{"one"}, {"two"}};
    report::Run run = run_of({full, skipped_point("copy", 1, "no room")});
    run.complete = false;
    run.machine.date = "2026-01-02T03:04:05Z";
    // With a byte order mark, as Windows saves it.
    const report::Run back = report::parse_report("\xef\xbb\xbf" + report::to_json(run), "x");
    ASSERT_EQ(back.results.size(), 2U);
    EXPECT_TRUE(boost::pfr::structure_tie(back.results[0]) == boost::pfr::structure_tie(std::as_const(run.results[0])));
    EXPECT_TRUE(boost::pfr::structure_tie(back.results[1]) == boost::pfr::structure_tie(std::as_const(run.results[1])));
    EXPECT_EQ(report::to_json(back), report::to_json(run));
}

TEST(ReportFormat, DamageIsRefusedByNameAndPlace) {
    const std::string good = report::to_json(run_of({timed("transfer", "write", 4096, 100)}));
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "not JSON"},
        {good.substr(0, good.size() / 2), "is damaged"},
        {"[1]", "is not a report"},
        {R"({"format": 2})", "newer format 2"},
        {R"({"format": "1"})", "format is not a whole number"},
        {R"({"format": 1, "devices": []})", "results is missing"},
        {with_replaced(good, "4096", "-1"), "results[0].bytes is not a whole number"},
        {with_replaced(good, "\"median_ns\": 100.0", "\"median_ns\": -3"), "results[0].median_ns"},
        {with_replaced(good, "\"median_ns\": 100.0", "\"median_ns\": 1e999"), "overflow"},
        {with_replaced(good, "\"samples_ns\": [", "\"samples_ns\": [null,"), "results[0].samples_ns[0]"},
        {with_replaced(good, "\"samples_ns\"", R"("samples_ns": [], "were")"), "results[0].samples_ns"},
        {with_replaced(good, "\"driver\"", "\"pigeon\""), "results[0].route"},
        {std::string(100000, '['), "too-large"},
        {std::string(report::max_report_bytes + 1, ' '), "too-large"}};
    for (const auto& [text, wanted] : cases) {
        const std::string refusal = refusal_of_report(text);
        EXPECT_TRUE(holds_text(refusal, wanted));
        EXPECT_TRUE(holds_text(refusal, "'old run.json'"));
    }
    EXPECT_EQ(refusal_of_report(with_replaced(good, "\"write\"", "\"\\\"" + std::string(99, '[') + '"')), "accepted");
    EXPECT_EQ(code_of([] { report::read_report("/dev/zero"); }), "bad-file");
    EXPECT_EQ(code_of([] { report::read_report(test_file("report")); }), "bad-file");
}

TEST(ReportFormat, AnyAcceptedReportCanBeRendered) {
    const std::vector<std::string> series{"write pinned",    "write ordinary", "write alone", "read alone",
                                          "both directions", "1 queue",        "a to b",      "b to a",
                                          "driver",          "kernel x",       "triad",       "stride",
                                          "offset",          "allocate",       "free",        ""};
    const std::vector<double> figures{0, 1e-12, 1, 7, 1e18};
    std::mt19937 random(5);
    const auto pick = [&](const auto& from) { return from[random() % from.size()]; };
    for (int round = 0; round < 120; ++round) {
        report::Run run;
        const std::string experiment(round % 11 == 0 ? "of tomorrow" : pick(experiments()).name);
        for (auto count = random() % 24; count > 0; --count) {
            Measurement point{experiment, pick(series), "d", pick(std::vector<std::uint64_t>{1, 2, 4096, 1ULL << 59})};
            point.samples_ns = {pick(figures), pick(figures)};
            point.median_ns = pick(figures);
            point.gbps = random() % 4 == 0 ? std::nullopt : std::optional(pick(figures));
            point.traffic_gbps = random() % 4 == 0 ? std::nullopt : std::optional(pick(figures));
            point.setting = random() % 2 == 0 ? std::nullopt : std::optional<std::uint64_t>(random() % 5);
            point.verified = random() % 8 != 0;
            run.results.push_back(point);
        }
        const std::string html = report::to_html(std::vector{report::parse_report(report::to_json(run), "x")});
        for (const std::string bad : {"nan,", "nan ", "inf ", "inf,", "nan%", "inf%"}) {
            ASSERT_FALSE(holds_text(html, bad)) << round;
        }
    }
}

TEST(ReportFormat, UsersTextStaysText) {
    Measurement point = timed("transfer", "=<script>\"x\",\x01", 4096, 100);
    point.notes = {{"<script>"}};
    std::vector runs{run_of({point}), run_of({point})};
    runs[0].name = runs[0].machine.cpu = runs[0].machine.devices[0].name = "<script>";
    for (const report::Format format : {report::Format::html, report::Format::svg}) {
        const std::string text = report::render(format, runs);
        EXPECT_FALSE(holds_text(text, "<script") || holds_text(text, "\x01") || holds_text(text, "href") ||
                     holds_text(text, "src="));
        EXPECT_TRUE(holds_text(text, "&#60;script&#62;") && holds_text(text, "<svg "));
    }
    EXPECT_TRUE(holds_text(report::to_csv(runs),
                           "\n\"transfer\",\"'=<script>\"\"x\"\",\x01\",\"cuda:0\",4096,,driver,host,100,"));
}

TEST(ReportPlot, LinesDifferWithoutColourAndBandsAreTheQuartiles) {
    std::vector<Measurement> points;
    points.reserve(38);
    for (int i = 0; i < 38; ++i) {
        points.push_back(timed("transfer", i == 20 ? "read pinned" : "s" + std::to_string(i), 1000, 100, 0.25));
    }
    const report::Plot plot = report::plot_of(report::sections_of(run_of(points)), Quantity::payload_rate);
    std::set<std::pair<std::vector<std::pair<double, double>>, int>> looks;
    for (const report::Plot::Line& line : plot.lines) {
        looks.insert({report::outline_of(line.look.shape),
                      2 * (line.look.dash % report::dash_count) + (line.look.hollow ? 1 : 0)});
        EXPECT_EQ(plot.shows(line), plot.name_of(line) == "read pinned");
    }
    EXPECT_EQ(looks.size(), points.size());
    EXPECT_DOUBLE_EQ(plot.lines[0].points[0].low, 1000 / 125.0);
    EXPECT_DOUBLE_EQ(plot.lines[0].points[0].high, 1000 / 75.0);
}

TEST(ReportPlot, TheMatrixRunsFromRowToColumn) {
    const report::Matrix matrix = report::matrix_of(
        report::sections_of(run_of({rated("peers", "host to cuda:0", 50), rated("peers", "cuda:0 to host", 25),
                                    timed("peers", "host to host", 4096, 1)})));
    ASSERT_EQ(matrix.devices, (std::vector<std::string>{"host", "cuda:0"}));
    EXPECT_TRUE(matrix.cells[0].empty());
    EXPECT_EQ(matrix.cells[1].at(0).text, "50.0 GB/s");
    EXPECT_EQ(matrix.cells[2].at(0).text, "25.0 GB/s");
}

TEST(ReportTable, ShowsBothClocksAndTheShareOfPeak) {
    Measurement point = timed("copy", "driver", 4096, 2000, 0.05);
    point.device_clock = true;
    point.host_ns = 9000;
    point.peak_share = 0.91;
    EXPECT_EQ(report::point_table(report::sections_of(run_of({point}))).rows.at(0),
              (std::vector<std::string>{"driver", "4 KiB", "2.05", "4.10", "91%", "9 µs", "2 µs", "±5.0%", "device",
                                        "driver", ""}));
}

} // namespace
} // namespace bufscope::test
