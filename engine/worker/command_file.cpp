#include "worker/command_file.hpp"

#include "commands/script.hpp"
#include "core/errors.hpp"
#include "files/files.hpp"

namespace bufscope {
namespace {

/// Checked, and with a path that this process can open.
Command with_own_path(Command command, std::string_view op) {
    command.expected_error.clear();
    command = parse_command(to_text(command)).value();
    if (command.op != op) {
        refuse(ErrorCode::access_denied, "the worker asked for something that this {} does not allow", command.op);
    }
    if (has_remote_file(command)) {
        command.arguments[1] = absolute_path(command.arguments[1].substr(remote_prefix.size()), {});
    }
    return command;
}

} // namespace

std::unique_ptr<ArraySource> CommandFile::open() {
    const Command command = with_own_path(command_, "load");
    const std::filesystem::path path = command.arguments.at(1);
    files::LoadOptions options = files::LoadOptions::parse(files::format_of(path), command.options);
    options.glance = preview_;
    return files::open_array(path, options);
}

std::unique_ptr<ArraySink> CommandFile::create(const ArrayInfo& info) {
    Command command = with_own_path(command_, "save");
    const std::filesystem::path path = command.arguments.at(1);
    if (files::format_of(path) == files::Format::safetensors && !command.option("array")) {
        command.set_option("array", Range::parse(command.arguments[0]).name);
    }
    return files::create_array(path, info, command.options);
}

} // namespace bufscope
