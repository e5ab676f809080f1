// The far end of a `LiveProgram`, and of a worker inside a program. Both talk on standard input and output.
#pragma once

#include <filesystem>

namespace bufscope::live {

/// Does what the client's `Start` says. If the client goes, the program runs on, and is captured to its end.
/// `libraries` is as in `capture::Request`.
void attend(const std::filesystem::path& libraries);

/// Passes bytes to and from a stopped program's socket, until either side closes. Throws if it cannot connect.
void pass_inside(const std::string& socket);

} // namespace bufscope::live
