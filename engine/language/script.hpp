#pragma once

#include "language/op.hpp"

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

/// Throws `bad-file` or `too-large`. A relative path starts at `folder`.
std::string read_kernel_source(const std::string& typed, const std::filesystem::path& folder);

/// A script of these lines, under its version line.
std::string script_text(std::span<const std::string> lines);

/// What a `kernel` command has in place of a file's name when its text is in no file.
inline constexpr const char* inline_kernel = "inline";
/// The command's line for a saved script. If it carries a kernel's text, it names no file, since that is never read and
/// may hold other text later.
std::string self_contained_line(const Command& command);
/// The command's line without a kernel's text.
std::string line_without_source(Command command);
/// Leaves only the words that say nothing of the user's files.
void remove_paths(Op& op);

/// Whether the command reads or writes a file while it runs. The client serves it that file, unless it is remote.
bool streams_file(const Op& op);
/// A path that starts so is on the worker's machine, and the worker opens it itself.
inline constexpr std::string_view remote_prefix = "remote:";
bool has_remote_file(const Op& op);

/// A relative path starts at `folder`, and "~/" at the home folder.
std::string absolute_path(const std::string& typed, const std::filesystem::path& folder);

/// Puts the text of a kernel's file, and of the files that it includes, into the command, since the worker opens no
/// file of the user's. Makes the path of a `load` or `save` absolute, so that the log replays anywhere. A relative path
/// starts at `folder`, and a `confined` kernel includes no file outside that. Throws `bad-file` or `too-large`.
void include_files(Command& command, const std::filesystem::path& folder, bool confined = false);

} // namespace bufscope
