// Finds Clang, and runs it.
#pragma once

#include <bufscope/kernel_facts.hpp>

namespace bufscope::emulator {

struct Compiled {
    std::optional<std::string> bitcode; ///< Empty if the source has errors.
    std::string log;
};

/// The name that the source has in the log and in line tables.
inline constexpr std::string_view main_file = "kernel";

/// Throws `unsupported` if there is no Clang, and for an option that the emulator does not take.
Compiled run_clang(const std::string& source, const BuildOptions& options);

} // namespace bufscope::emulator
