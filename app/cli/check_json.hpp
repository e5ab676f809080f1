// The document that `check --json` prints, and that `check --known` reads.
#pragma once

#include "check/check.hpp"
#include "report/json_values.hpp"

namespace bufscope::cli {

using report::Json;

Json check_json(const check::Outcome& outcome, const check::Written& written);

/// Throws `bad-file` for any other file.
std::vector<check::KnownFinding> read_known_findings(const std::filesystem::path& path);

} // namespace bufscope::cli
