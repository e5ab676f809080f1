#include "export/program.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "export/helpers.hpp"
#include "export/targets.hpp"

namespace bufscope {
namespace {

std::string shell_word(const std::string& text) {
    std::string path = text.starts_with('-') ? "./" + text : text;
    if (path.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/") ==
        std::string::npos) {
        return path;
    }
    return "'" + join(split(path, '\''), R"('\'')") + "'";
}

std::string build_command_for(const std::string& file_name, ProgramTarget target, bool builds_kernels) {
    const std::string file = shell_word(file_name);
    if (target == ProgramTarget::cpp) {
        return fmt::format("c++ -std=c++20 {} -lbufscope_memory -lbufscope_backends -lbufscope_core -lfmt", file);
    }
    if (target == ProgramTarget::opencl) {
        return fmt::format("cc {} -lOpenCL", file);
    }
    return builds_kernels ? fmt::format("nvcc {} -lcuda -lnvrtc", file) : fmt::format("cc {} -lcuda", file);
}

std::string head_comment(const ProgramOptions& options, std::vector<std::string> remarks,
                         const std::string& build_command) {
    constexpr std::array runs{"./a.out [part of a platform's or a device's name]", "./a.out [the device's number]",
                              "./a.out"};
    remarks.insert(remarks.begin(), std::string(trim(options.comment)));
    std::erase(remarks, "");
    const std::string text = fmt::format(
        "{}{}Build: {}\nRun:   {}\n{}", join(remarks, "\n"), remarks.empty() ? "" : "\n\n",
        join(split(build_command, '\n'), " "), runs.at(static_cast<std::size_t>(options.target)),
        options.reproducer
            ? "It prints PASS (exit status 0), FAIL if the fault shows (1), or SKIP if the device cannot run it (2)."
            : "It exits with 1 if an expectation fails, with 2 if a call does, and else with 0.");
    std::string head;
    for (const std::string& line : split(text, '\n')) {
        head += code::comment(line) + "\n";
    }
    return head;
}

} // namespace

ProgramTarget parse_program_target(std::string_view text) {
    const std::string lower = to_lower(text);
    if (lower != "opencl" && lower != "cuda" && lower != "cpp") {
        refuse(ErrorCode::bad_value, "{} is no target: use opencl, cuda or cpp", quote(text));
    }
    return lower == "opencl" ? ProgramTarget::opencl : lower == "cuda" ? ProgramTarget::cuda : ProgramTarget::cpp;
}

Program export_program(std::span<const Command> commands, const ProgramOptions& options,
                       std::span<const std::size_t> lines) {
    const bool is_cpp = options.target == ProgramTarget::cpp;
    const code::Script script = code::rehearse(commands, lines, options);
    if (const std::optional<ProgramError>& flaw = script.race ? script.race : script.unfinished;
        flaw && options.reproducer) {
        throw ProgramError(
            {ErrorCode::unsupported,
             fmt::format("a reproducer would blame the driver for the script's own mistake: {}", flaw->what())},
            flaw->line());
    }
    const std::string rest = is_cpp ? code::cpp_main(script) : code::c_main(script, options);
    const std::string helpers = code::helpers_for(rest, options);
    Program program{.file_name = !options.file_name.empty() ? options.file_name : is_cpp ? "program.cpp" : "program.c"};
    program.build_command =
        build_command_for(program.file_name, options.target, helpers.find("<nvrtc.h>") != std::string::npos);
    program.source = head_comment(options, script.remarks, program.build_command) + helpers + rest;
    return program;
}

} // namespace bufscope
