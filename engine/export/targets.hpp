// The writers of each target's `main`.
#pragma once

#include "export/listing.hpp"
#include "export/program.hpp"

namespace bufscope::code {

struct Script {
    std::span<const Command> commands;
    std::span<const std::size_t> lines;

    /// Starts each command's paragraph for `write`, and gives what that throws its line.
    void write_each(Listing& listing, const std::function<void(const Command&)>& write) const;
};

/// All of a program but its head and its helpers.
std::string c_main(const Script& script, const ProgramOptions& options);
std::string cpp_main(const Script& script);

} // namespace bufscope::code
