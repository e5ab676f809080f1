#pragma once

#include "language/command.hpp"
#include "language/result.hpp"

#include <QString>

#include <filesystem>

namespace bufscope::ui {

/// A script as the window holds it: all of its text, and its commands up to the first line that makes none.
struct ScriptFile {
    static constexpr std::uintmax_t max_bytes = 32 << 20;
    static constexpr std::size_t max_lines = 1'000'000;

    std::string text;
    std::filesystem::path folder;
    std::vector<Command> commands;
    std::vector<int> lines; ///< One for each command.
    std::optional<Failure> flaw;
    int flaw_line = 0;
};

/// Throws `bad-file` or `too-large`, also for a newer version. It reads no command but the first.
std::string read_script_text(const QString& path);
ScriptFile parse_script(std::string text, std::filesystem::path folder);
/// Replaces the file completely or not at all. Throws `bad-file`.
void write_script(const QString& path, const std::vector<std::string>& lines);

} // namespace bufscope::ui
