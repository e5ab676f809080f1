// A memory test's result in words and as JSON, the same in the terminal and the window.
#pragma once

#include "core/memtest.hpp"
#include "report/table.hpp"

namespace bufscope::report {

/// In 10⁹ bytes a second. Empty for a test that has not begun.
std::optional<double> traffic_gbps(const MemtestScore& score);
/// The same for the bytes that crossed the bus. Empty for a test that sends none.
std::optional<double> transfer_gbps(const MemtestScore& score);
/// Both ways together.
std::vector<std::uint64_t> errors_by_bit(const MemtestUpdate& result);
/// "0x00000000000000ff"
std::string word_text(std::uint64_t word);
/// "1536 MiB": in the largest unit that divides it.
std::string exact_bytes(std::uint64_t bytes);
Table record_table(std::span<const MemtestRecord> records);

/// One sentence each.
std::string memtest_verdict(const MemtestUpdate& result);
std::string ecc_text(const MemtestEcc& ecc);
/// "cuda:0 · NVIDIA H100 · 77 GiB in 20 blocks · seed 7"
std::string memtest_heading(const MemtestUpdate& result);

/// With at most `max_records` of the records.
std::string memtest_text(const MemtestUpdate& result, std::size_t max_records);
std::string memtest_json(const MemtestUpdate& result);

} // namespace bufscope::report
