// Scripts as stand-alone programs. It needs no device, driver or toolkit.
#pragma once

#include "apis/api.hpp"
#include "language/command.hpp"

#include <bufscope/error.hpp>

#include <span>

namespace bufscope {

/// Reads "opencl", "cuda" or "cpp". Throws `bad-value`.
ProgramTarget parse_program_target(std::string_view text);

struct ProgramOptions {
    ProgramTarget target = ProgramTarget::opencl;
    /// Plain text for the comment at the top, of any number of lines.
    std::string comment;
    /// The file's name in the build command; by default `program.c` or `program.cpp`.
    std::string file_name;
    /// A bug report's program. Every device but the host is the one under test. It exits 1 exactly when an expectation
    /// fails or a call does, and 2 if the driver lacks something optional. Its alarm ends a hang.
    bool reproducer = false;
    /// A reproducer is meant to be published, so it has generated values in place of each file that the script loads.
    /// This puts the real values into it instead. It never has a path.
    bool include_data = false;
    /// The least OpenCL version that the script needs, such as 120 or 200. The calls that it makes may raise it.
    unsigned opencl_version = 110;
    unsigned alarm_seconds = 20;
};

struct Program {
    std::string source;
    std::string file_name;
    std::string build_command;
};

/// A command that is wrong, or that the target cannot express.
class ProgramError : public Error {
public:
    ProgramError(const Error& cause, std::size_t line) : Error(cause), line_(line) {}
    std::size_t line() const { return line_; }

private:
    std::size_t line_;
};

/// Kernels have their `source=`, as `include_files` leaves them. `lines` gives each command's line in its script;
/// without it they count from 1. Throws `ProgramError`.
Program export_program(std::span<const Command> commands, const ProgramOptions& options,
                       std::span<const std::size_t> lines = {});

} // namespace bufscope
