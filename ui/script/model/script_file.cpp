#include "script/model/script_file.hpp"

#include "commands/script.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <QFileInfo>
#include <QSaveFile>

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

ScriptFile read_script(const QString& path) {
    ScriptFile script{.text = read_whole_file(path), .folder = QFileInfo(path).filesystemAbsolutePath(), .path = path};
    std::istringstream input(script.text);
    ScriptReader reader(input);
    try {
        while (std::optional<Command> command = reader.next()) {
            script.commands.push_back(std::move(*command));
            script.lines.push_back(static_cast<int>(reader.line()));
        }
    } catch (const Error& error) {
        if (error.code() == ErrorCode::bad_file) {
            throw Error(error.code(), quote(path.toStdString()) + ": " + error.what());
        }
        script.flaw = {.code = error.code(), .message = error.what()};
        script.flaw_line = static_cast<int>(reader.line());
    }
    return script;
}

void write_script(const QString& path, const std::vector<std::string>& lines) {
    QSaveFile file(path);
    if (!file.open(QIODevice::WriteOnly) || file.write(QByteArray::fromStdString(script_text(lines))) < 0 ||
        !file.commit()) {
        refuse(ErrorCode::bad_file, "cannot save {}: {}", quote(path.toStdString()), file.errorString().toStdString());
    }
}

} // namespace bufscope::ui
