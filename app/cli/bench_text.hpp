// Results for a terminal.
#pragma once

#include "report/baseline.hpp"

namespace bufscope::cli {

/// The device, and how to read the tables.
void print_bench_heading(const report::DeviceFacts& device);
void print_section(const report::Section& section);
void print_comparison(const report::Comparison& comparison);

} // namespace bufscope::cli
