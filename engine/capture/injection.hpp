#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace bufscope::capture {

/// This process's environment, with what makes a program load the libraries and find the collector's folder. Throws
/// `unsupported` if a library is missing.
std::vector<std::string> injecting_environment(const std::filesystem::path& libraries,
                                               const std::filesystem::path& folder);

/// Why some API cannot be captured on this machine, a sentence for each.
std::vector<std::string> obstacles(const std::filesystem::path& libraries);

/// Where the libraries are installed, or built, for this `bufscope-cli`.
std::filesystem::path libraries_beside(const std::filesystem::path& program);

} // namespace bufscope::capture
