#include "report/json_values.hpp"
#include "report/memtest.hpp"

#include <array>
#include <bit>

namespace bufscope::report {
namespace {

Json memtest_score_json(const MemtestScore& score) {
    Json json{{"name", score.name},     {"traffic_gbps", or_null(traffic_gbps(score))}, {"errors", score.errors},
              {"passes", score.passes}, {"traffic_bytes", score.traffic_bytes},         {"seconds", score.seconds}};
    if (const std::optional<double> rate = transfer_gbps(score)) {
        json["transfer_gbps"] = *rate;
    }
    return json;
}

/// Words are text, since many readers of JSON keep only 53 bits of a number.
Json memtest_record_json(const MemtestRecord& record) {
    return {{"address", record.address},
            {"expected", word_text(record.expected)},
            {"actual", word_text(record.actual)},
            {"second_read", word_text(record.second_read)},
            {"test", record.test},
            {"pass", record.pass}};
}

Json memtest_finding_json(const MemtestFinding& finding) {
    std::vector<std::uint64_t> bits;
    for (std::uint64_t left = finding.bits; left != 0; left &= left - 1) {
        bits.push_back(std::countr_zero(left));
    }
    return {{"cause", to_string(finding.cause)},     {"summary", finding.summary},
            {"address", or_null(finding.address)},   {"bits", bits},
            {"stuck_at", or_null(finding.stuck_at)}, {"alias", or_null(finding.alias)}};
}

/// What was found, and why the test ended if it failed.
std::string summary_of(const MemtestUpdate& result) {
    const std::string found = result.bytes != 0 ? memtest_verdict(result)
                              : result.failure  ? "Nothing was tested."
                                                : "The test was interrupted before it began.";
    return result.failure && !result.notes.empty() ? found + " The cause: " + result.notes.back() : found;
}

} // namespace

std::string memtest_json(const MemtestUpdate& result) {
    constexpr std::array states{"running", "complete", "stopped-at-error", "cancelled", "failed"};
    Json regions = Json::array();
    for (std::size_t i = 0; i < result.regions.size(); ++i) {
        if (result.regions[i] != 0) {
            regions.push_back({{"address", i * result.region_bytes}, {"errors", result.regions[i]}});
        }
    }
    const MemtestEcc& ecc = result.ecc;
    constexpr std::array verdicts{"passed", "faulty", "incomplete", "crashed"};
    const Json all{{"format", 1},
                   {"verdict", verdicts.at(static_cast<std::size_t>(verdict_of(result)))},
                   {"summary", summary_of(result)},
                   {"error", result.failure ? Json(to_string(*result.failure)) : Json()},
                   {"machine", result.machine},
                   {"device", result.device},
                   {"device_name", result.device_name},
                   {"driver_version", result.driver_version},
                   {"pci_address", result.pci_address},
                   {"uuid", result.uuid},
                   {"state", states.at(static_cast<std::size_t>(result.state))},
                   {"bytes", result.bytes},
                   {"blocks", result.blocks},
                   {"seed", result.seed},
                   {"passes", result.passes},
                   {"seconds", result.seconds},
                   {"errors", result.errors},
                   {"errors_exact", result.errors_exact},
                   {"tests", json_array_of(result.tests, memtest_score_json)},
                   {"diagnosis", json_array_of(result.diagnosis, memtest_finding_json)},
                   {"ecc",
                    {{"enabled", or_null(ecc.enabled)},
                     {"corrected", or_null(ecc.corrected)},
                     {"uncorrected", or_null(ecc.uncorrected)},
                     {"source", ecc.source}}},
                   {"notes", result.notes},
                   {"errors_by_bit", errors_by_bit(result)},
                   {"errors_by_bit_exact", result.bits_exact},
                   {"region_bytes", result.region_bytes},
                   {"regions", regions},
                   {"records", json_array_of(result.records, memtest_record_json)}};
    return json_text(all) + '\n';
}

} // namespace bufscope::report
