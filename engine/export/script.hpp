// A script that the model has checked, so that its program cannot pass where `run` would fail.
#pragma once

#include "export/host_files.hpp"
#include "export/program.hpp"
#include "model/schedules.hpp"

namespace bufscope::code {

struct Step : outline::Schedules::Progress {
    std::size_t index = 0, line = 0;
    Op op;
    bool refused = false; ///< Its `expect-error` holds by Bufscope's own rules, whatever the device.
    bool runs = false;    ///< It does its work, so later commands see what it made.
    Schedule schedule = {};
    std::optional<Files::Source> file = {}; ///< Of a `load`.

    const ArrayInfo* loaded() const { return file ? &file->info : nullptr; }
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
Script check_script(std::span<const Command> commands, std::span<const std::size_t> lines,
                    const ProgramOptions& options);

/// Does the work, and gives an error that it throws this line, unless the error has one.
void at_line(std::size_t line, const std::function<void()>& work);

/// For an `expect-error` that neither the model nor the program can check.
[[noreturn]] void refuse_uncheckable_error(const Op& op);

} // namespace bufscope::code
