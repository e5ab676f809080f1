// A script followed without a device, so that its program cannot pass where `run` would fail.
#pragma once

#include "export/host_files.hpp"
#include "export/program.hpp"

namespace bufscope::code {

struct Step {
    std::size_t index = 0, line = 0;
    Command command;
    bool refused = false; ///< Its `expect-error` holds by Bufscope's own rules, whatever the device.
    bool held = false;    ///< Its work waits for a gate.
    /// The indexes of the held steps that it lets go, in rising order. If it frees their gate, they are cancelled.
    std::vector<std::size_t> releases = {};
    std::optional<Files::Source> file = {}; ///< Of a `load`.
};

struct Script {
    std::vector<Step> steps;
    std::vector<std::string> remarks = {}; ///< For the comment at the top.
    /// What makes `run` fail once it has reached the end: the first certain race that is not expected, and the first
    /// work that stays behind a gate.
    std::optional<ProgramError> race = {}, unfinished = {};

    /// Starts each step's paragraph for `write`, and gives what that throws its line.
    void write_each(Listing& listing, const std::function<void(const Step&)>& write) const;
    /// The statements that end a program with `race` or `unfinished`.
    void write_failures(Listing& listing) const;
};

/// Throws `ProgramError` for the first command that `run` would refuse.
Script rehearse(std::span<const Command> commands, std::span<const std::size_t> lines, const ProgramOptions& options);

/// For an `expect-error` that neither the rehearsal nor the program can check.
[[noreturn]] void refuse_unchecked_error(const Command& command);

} // namespace bufscope::code
