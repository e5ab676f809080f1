// What sets each kind of program apart.
#pragma once

#include "export/script.hpp"

namespace bufscope::code {

struct Target {
    std::string_view name; ///< As `--to` takes it.
    std::string_view file_name;
    std::string_view run_command;
    std::string_view (*helpers)();
    /// `file` is quoted for the shell, and `helpers` are those that the program has got.
    std::string (*build_command)(const std::string& file, std::string_view helpers);
    /// All of a program but its head and its helpers.
    std::string (*write)(const Script& script, const ProgramOptions& options);
};

extern const Target opencl_target, cuda_target, library_target;

} // namespace bufscope::code
