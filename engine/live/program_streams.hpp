#pragma once

#include "capture/live_files.hpp"

namespace bufscope::live {

/// The standard streams of a program that has no terminal of its own. No end that is kept here blocks.
struct ProgramStreams {
    ProgramStreams() = default;
    /// Without `takes_input`, its input is empty. Throws `bad-file`.
    ProgramStreams(bool takes_input, bool line_buffered);

    capture::Descriptor input, output, errors;
    std::array<capture::Descriptor, 3> of_program;
};

/// What can be read now, up to 256 KiB.
std::string read_some(const capture::Descriptor& source);

} // namespace bufscope::live
