#pragma once

#include "commands/command.hpp"

#include <filesystem>
#include <iosfwd>
#include <span>

namespace bufscope {

inline constexpr int script_version = 1;
inline constexpr std::size_t max_line_bytes = 16 << 20;
inline constexpr std::size_t max_kernel_source_bytes = 4 << 20;

/// Reads a script one command at a time, so that its length costs no memory.
class ScriptReader {
public:
    explicit ScriptReader(std::istream& input) : input_(input) {}

    /// The next command, or nothing at the end. Throws `syntax`, `too-large` or `bad-file`; `line()` says where.
    std::optional<Command> next();
    std::size_t line() const { return line_; }

private:
    bool read_line(std::string& text);

    std::istream& input_;
    std::size_t line_ = 0;
    bool started_ = false;
};

/// Opens a file that the user named. Throws `bad-file` with the cause.
std::ifstream open_input(const std::filesystem::path& path);

/// A script of these lines, under its version line.
std::string script_text(std::span<const std::string> lines);

/// Whether the client serves the command its file while it runs.
bool streams_file(const Command& command);

/// Puts the text of a kernel's file into the command, since the worker opens no file of the user's, and makes the path
/// of a `load` or `save` absolute, so that the log replays anywhere. A relative path starts at `folder`. Throws
/// `bad-file` or `too-large`.
void include_files(Command& command, const std::filesystem::path& folder);

} // namespace bufscope
