#include "session/script/model/script_file.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "files/atomic_file.hpp"
#include "language/script.hpp"

#include <QFileInfo>

#include <algorithm>
#include <sstream>

namespace bufscope::ui {
namespace {

std::string read_whole_file(const QString& path) {
    const std::string name = quote(path.toStdString());
    const QFileInfo info(path);
    // A pipe could keep the window waiting for ever.
    if (info.exists() && !info.isFile()) {
        refuse(ErrorCode::bad_file, "{} is not a regular file", name);
    }
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly)) {
        refuse(ErrorCode::bad_file, "cannot open {}: {}", name, file.errorString().toStdString());
    }
    const QByteArray bytes = file.read(ScriptFile::max_bytes + 1);
    if (file.error() != QFile::NoError) {
        refuse(ErrorCode::bad_file, "cannot read {}: {}", name, file.errorString().toStdString());
    }
    if (std::cmp_greater(bytes.size(), ScriptFile::max_bytes)) {
        refuse(ErrorCode::too_large, "{} is larger than the {} that the window shows: run it with bufscope-cli", name,
               format_bytes(ScriptFile::max_bytes));
    }
    return bytes.toStdString();
}

} // namespace

std::string read_script_text(const QString& path) {
    std::string text = read_whole_file(path);
    const auto count = [&](char end) { return static_cast<std::size_t>(std::ranges::count(text, end)); };
    if (std::max(count('\n'), count('\r')) > ScriptFile::max_lines) {
        refuse(ErrorCode::too_large, "{} has more than the {} lines that the window shows: run it with bufscope-cli",
               quote(path.toStdString()), ScriptFile::max_lines);
    }
    // The reader has the words for a newer version, and for a zero byte.
    std::istringstream input(text.find('\0') == std::string::npos ? text : std::string(1, '\0'));
    try {
        ScriptReader(input).next();
    } catch (const Error& error) {
        if (error.code() == ErrorCode::bad_file) {
            throw Error(error.code(), quote(path.toStdString()) + ": " + error.what());
        }
    }
    return text;
}

ScriptFile parse_script(std::string text, std::filesystem::path folder) {
    ScriptFile script{.text = std::move(text), .folder = std::move(folder)};
    std::istringstream input(script.text);
    ScriptReader reader(input);
    try {
        while (std::optional<Command> command = reader.next()) {
            script.commands.push_back(std::move(*command));
            script.lines.push_back(static_cast<int>(reader.line()));
        }
    } catch (const Error& error) {
        script.flaw = {.code = error.code(), .message = error.what()};
        script.flaw_line = static_cast<int>(reader.line());
    }
    return script;
}

ScriptFile read_script(const QString& path) {
    return parse_script(read_script_text(path), QFileInfo(path).filesystemAbsolutePath());
}

void write_script_text(const QString& path, const std::string& text) {
    files::write_text(path.toStdString(), text);
}

void write_script(const QString& path, const std::vector<std::string>& lines) {
    write_script_text(path, script_text(lines));
}

} // namespace bufscope::ui
