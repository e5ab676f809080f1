// A report as JSON. docs/measuring.md describes the format.
#pragma once

#include "report/run.hpp"

#include <filesystem>

namespace bufscope::report {

struct Comparison;

/// New fields keep the number, since readers ignore those that they do not know. A change of meaning raises it.
inline constexpr int json_format = 1;

inline constexpr std::size_t max_report_bytes = std::size_t{32} << 20;
inline constexpr std::size_t max_report_points = 20000;
inline constexpr std::size_t max_report_devices = 256;
inline constexpr std::size_t max_report_depth = 32;

DeviceFacts facts_of(const DeviceInfo& device);

std::string to_json(const Run& run, const Comparison* comparison = nullptr);

/// These throw `bad-file` or `too-large`, with `name` or the path, and the place of the damage.
Run parse_report(std::string_view text, const std::string& name);
Run read_report(const std::filesystem::path& path);

} // namespace bufscope::report
