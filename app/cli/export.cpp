#include "capture/file.hpp"
#include "cli.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "export/program.hpp"
#include "language/script.hpp"
#include "replay/replay.hpp"

#include <CLI/CLI.hpp>

#include <fstream>
#include <iostream>

namespace bufscope::cli {
namespace {

constexpr std::size_t max_exported_commands = 100000;

void export_script(const std::string& path, const ProgramOptions& options, const std::string& device,
                   Verdict& verdict) {
    std::ifstream file = path == "-" ? std::ifstream() : open_input(path);
    ScriptReader reader(path == "-" ? std::cin : file);
    std::vector<Command> commands;
    std::vector<std::size_t> lines;
    if (!device.empty()) {
        commands.push_back({"use", {device}});
        lines.push_back(0);
    }
    const auto refuse_line = [&](const Error& error, std::size_t line) {
        verdict.fail({error.code(), error.what()}, fmt::format("line {}: ", line));
    };
    try {
        for (std::size_t count = 0; std::optional<Command> command = reader.next(); ++count) {
            if (count == max_exported_commands) {
                refuse(ErrorCode::too_large, "export takes at most {} commands", max_exported_commands);
            }
            include_files(*command, std::filesystem::path(path).parent_path());
            commands.push_back(std::move(*command));
            lines.push_back(reader.line());
        }
        std::cout << export_program(commands, options, lines).source << std::flush;
    } catch (const ProgramError& error) {
        refuse_line(error, error.line());
    } catch (const Error& error) {
        refuse_line(error, reader.line());
    }
}

bool is_capture(const std::string& path) {
    std::string start(capture::file_signature.size(), '\0');
    return path != "-" && open_input(path).read(start.data(), std::ssize(start)) && start == capture::file_signature;
}

/// Without `options`, it prints a script.
void export_capture(const std::string& path, std::optional<ProgramOptions> options, const std::string& device) {
    if (!device.empty()) {
        refuse(ErrorCode::bad_value, "an exported capture names no device: choose one when you run it");
    }
    const replay::Exported exported = replay::export_capture(path);
    if (exported.commands.size() > max_exported_commands && options) {
        refuse(ErrorCode::too_large, "export takes at most {} commands", max_exported_commands);
    }
    if (options) {
        options->comment = exported.comment;
    }
    std::cout << (options ? export_program(exported.commands, *options, exported.lines).source : exported.script)
              << std::flush;
}

} // namespace

Action export_command(CLI::App& command) {
    const auto* script =
        command.add_option("SCRIPT")->description("A .bufscope or .bufcap file, or - for standard input")->required();
    const auto* target = command.add_option("--to")
                             ->description("opencl, cuda or cpp; for a capture also script")
                             ->type_name("TARGET")
                             ->required();
    auto* reproducer = command.add_flag("--reproducer")
                           ->description("For a driver's bug report: exit with 1 on any failure or a hang");
    const auto* include_data =
        command.add_flag("--include-data")
            ->description("Put loaded files' real values into the reproducer, in place of generated ones")
            ->needs(reproducer);
    return [=](const Options& options, Verdict& verdict) {
        const auto path = script->as<std::string>();
        if (to_lower(target->as<std::string>()) == "script") {
            if (!is_capture(path) || reproducer->as<bool>()) {
                refuse(ErrorCode::bad_value, "--to script takes a capture, and no --reproducer");
            }
            export_capture(path, std::nullopt, options.device);
            return;
        }
        const std::string name = path == "-" ? "a script" : std::filesystem::path(path).filename().string();
        const ProgramOptions chosen{.target = parse_program_target(target->as<std::string>()),
                                    .comment = fmt::format("Exported by Bufscope from {}.", name),
                                    .reproducer = reproducer->as<bool>(),
                                    .include_data = include_data->as<bool>()};
        if (chosen.reproducer && chosen.target == ProgramTarget::cpp) {
            refuse(ErrorCode::bad_value, "a reproducer calls the driver itself: use --to opencl or --to cuda");
        }
        is_capture(path) ? export_capture(path, chosen, options.device)
                         : export_script(path, chosen, options.device, verdict);
    };
}

} // namespace bufscope::cli
