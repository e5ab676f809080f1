// A user's script as `check` reads it, and the devices that run it.
#pragma once

#include "check/check.hpp"
#include "language/op.hpp"

namespace bufscope::check {

struct ScriptLine {
    std::size_t number = 0;
    Op op;
    /// If the command names the device under test, the device that the second run has in its place.
    std::string second_device = {};

    /// The command as the second device gets it.
    Command second() const;
};

[[noreturn]] void refuse_line(std::size_t line, const Failure& failure);

/// Throws `mismatch` unless the driver gave the refusal that the line's `expect-error` names.
void require_expected_refusal(const ScriptLine& line, const Result& result);

/// Kernels come with their source, and without their folder. Throws with the line.
std::vector<ScriptLine> read_lines(const std::filesystem::path& path);

/// Gives the device under test: the one that was asked for, else the script's own, else the starting device. The lines
/// that name the script's own device are changed to name that one. Throws if the second device is the same.
const DeviceInfo& place_script(std::vector<ScriptLine>& lines, const Catalog& catalog, const Request& request);

/// A `read` that waits for what the `expect` waits for, and makes the same driver call if it is unchecked.
Command read_like(const Op& expect);

} // namespace bufscope::check
