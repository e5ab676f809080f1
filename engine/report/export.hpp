// Reports as files for people and for other programs.
#pragma once

#include "report/baseline.hpp"

#include <filesystem>

namespace bufscope::report {

enum class Format { json, csv, html, svg };

/// By extension, in any case. Refuses any other.
Format format_of(const std::filesystem::path& path);

/// One row for each point.
std::string to_csv(std::span<const Run> runs);
/// One page that needs no other file and no script. Several runs are overlaid.
std::string to_html(std::span<const Run> runs, const Comparison* comparison = nullptr);
/// JSON holds only the first run.
std::string render(Format format, std::span<const Run> runs, const Comparison* comparison = nullptr);

} // namespace bufscope::report
