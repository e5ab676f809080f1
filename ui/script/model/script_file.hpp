#pragma once

#include "commands/command.hpp"
#include "commands/result.hpp"

#include <QString>

#include <filesystem>

namespace bufscope::ui {

/// A script as the window holds it: all of its text, and its commands up to the first line that makes none.
struct ScriptFile {
    static constexpr std::uintmax_t max_bytes = 32 << 20;

    std::string text;
    std::filesystem::path folder;
    std::vector<Command> commands;
    std::vector<int> lines; ///< One for each command.
    std::optional<Failure> flaw;
    int flaw_line = 0;
    QString path;
};

/// Throws `bad-file` or `too-large`.
ScriptFile read_script(const QString& path);
/// Replaces the file completely or not at all. Throws `bad-file`.
void write_script(const QString& path, const std::vector<std::string>& lines);

} // namespace bufscope::ui
