// Puts the files that a kernel includes into its text, so that no compiler needs the user's files.
#pragma once

#include <bufscope/kernel_facts.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace bufscope {

inline constexpr std::size_t max_include_depth = 64, max_includes = 4096;

struct IncludeSearch {
    std::filesystem::path beside;          ///< The folder of the kernel's file.
    std::vector<std::string> folders = {}; ///< As -I names them.
    std::filesystem::path base = {};       ///< Where the relative ones start.
    /// If it is set, a file outside this folder is refused, and so is any #include that is left for the compiler.
    std::filesystem::path only_within = {};
};

/// Replaces each #include whose file it finds, with #line directives in which the source itself is "kernel". It does
/// not look for <name> in an absolute folder, which is taken for a toolkit's. Throws `bad-file` or `too-large`.
std::string expand_includes(const std::string& source, const IncludeSearch& search);

/// For a lesson's kernel. Throws `bad-file` for any option through which a compiler could read or write a file.
void require_fileless_options(const BuildOptions& options);

} // namespace bufscope
