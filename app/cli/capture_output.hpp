#pragma once

#include "capture/summary.hpp"
#include "report/json_values.hpp"

#include <cstdio>

namespace bufscope::cli {

/// The findings, and then the totals. Unless `in_full`, it has only the first few, without their stacks.
void print_summary(std::FILE* stream, const capture::Summary& summary, const std::string& path, bool in_full);
void print_summary_json(const capture::Summary& summary, const report::Json& stops = {});
report::Json stack_json(const capture::Stack& stack);
/// As far as `main`.
std::string stack_text(const capture::Stack& stack);
/// What `--known` tells a finding by. It has no line, so that it outlasts edits elsewhere in the file.
std::string fingerprint_of(const capture::Finding& finding);

} // namespace bufscope::cli
