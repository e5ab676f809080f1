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

std::string head_comment(const ProgramOptions& options, const std::string& build_command) {
    constexpr std::array runs{"./a.out [part of a platform's or a device's name]", "./a.out [the device's number]",
                              "./a.out"};
    const std::string text =
        fmt::format("{}{}Build: {}\nRun:   {}\n{}", trim(options.comment), trim(options.comment).empty() ? "" : "\n\n",
                    join(split(build_command, '\n'), " "), runs.at(static_cast<std::size_t>(options.target)),
                    options.reproducer
                        ? "It prints FAIL and exits with 1 if the fault shows. Else it prints PASS or SKIP, and exits "
                          "with 0."
                        : "It exits with 1 if an expectation fails, with 2 if a call does, and else with 0.");
    std::string head;
    for (const std::string& line : split(text, '\n')) {
        head += code::comment(line) + "\n";
    }
    return head;
}

} // namespace

void code::Script::write_each(Listing& listing, const std::function<void(const Command&)>& write) const {
    for (std::size_t i = 0; i < commands.size(); ++i) {
        const std::size_t line = i < lines.size() ? lines[i] : i + 1;
        try {
            listing.begin(line, commands[i]);
            // A caller may have put together what the parser has never seen.
            write(parse_command(to_text(commands[i])).value());
        } catch (const ProgramError&) {
            throw;
        } catch (const Error& error) {
            throw ProgramError(error, line);
        }
    }
}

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
    const std::string rest = is_cpp ? code::cpp_main({commands, lines}) : code::c_main({commands, lines}, options);
    const std::string helpers = code::helpers_for(rest, options);
    Program program{.file_name = !options.file_name.empty() ? options.file_name : is_cpp ? "program.cpp" : "program.c"};
    program.build_command =
        build_command_for(program.file_name, options.target, helpers.find("<nvrtc.h>") != std::string::npos);
    program.source = head_comment(options, program.build_command) + helpers + rest;
    return program;
}

} // namespace bufscope
