#pragma once

#include "language/result.hpp"

namespace bufscope::cli {

/// Decides the exit status of every subcommand. It is 0 only if all that was asked for was done and nothing was found.
/// A driver's crash or hang (3) outranks a finding (1), which outranks bad input and unfinished work (2).
class Verdict {
public:
    /// Prints the failure on standard error, after `where`.
    void fail(const Failure& failure, std::string_view where = "");
    /// Notes a finding that the subcommand prints itself.
    void found() { found_ = true; }
    /// Notes that a step, case or point ran.
    void ran() { ran_ = true; }
    /// Notes something that the device cannot do, and that was not asked for by name. It counts as a failure only if
    /// nothing else runs. What was asked for by name is for `fail`.
    void skipped(std::string reason);
    /// Notes the status of the user's own program, which outranks all else unless it is 0.
    void pass_on(int status) { program_status_ = status; }

    /// Gives the exit status, and first says so if nothing ran.
    int conclude();

private:
    bool crashed_ = false, found_ = false, unfinished_ = false, ran_ = false;
    int program_status_ = 0;
    std::optional<std::string> first_skip_;
};

} // namespace bufscope::cli
