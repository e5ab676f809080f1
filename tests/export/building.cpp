#include "export/building.hpp"

#include "client/file_job.hpp"
#include "language/script.hpp"

#include <sys/wait.h>

namespace bufscope::test {
namespace {

constexpr const char* toolkit_paths = "PATH=$PATH:/usr/local/cuda/bin "
                                      "LIBRARY_PATH=$LIBRARY_PATH:/usr/local/cuda/lib64/stubs:/usr/local/cuda/lib64 ";
constexpr const char* all_warnings = "-Wall -Wextra -Wshadow";

std::filesystem::path library_compiler() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "library-compiler";
}

std::string text_of_file(const std::filesystem::path& path) {
    std::ostringstream text;
    text << open_input(path).rdbuf();
    return text.str();
}

} // namespace

Commands commands_in(const std::string& text, const std::filesystem::path& folder) {
    std::istringstream input(text);
    ScriptReader reader(input);
    Commands commands;
    while (std::optional<Command> command = reader.next()) {
        include_files(*command, folder);
        commands.push_back(std::move(*command));
    }
    return commands;
}

Commands export_script(const std::string& name, ProgramTarget dialect) {
    const std::filesystem::path folder = test_file("export/scripts");
    std::string text = text_of_file(folder / (name + ".bufscope"));
    for (std::size_t at = 0; dialect == ProgramTarget::cuda && (at = text.find(".cl ", at)) != std::string::npos;) {
        text.replace(at, 3, ".cu");
    }
    return commands_in(text, folder);
}

bool has_cuda_toolkit() {
    return std::filesystem::exists("/usr/local/cuda/bin/nvcc") &&
           std::filesystem::exists("/usr/local/cuda/include/nvrtc.h");
}

bool has_library_compiler() {
    return std::filesystem::exists(library_compiler());
}

BuiltProgram::BuiltProgram(const Commands& commands, const ProgramOptions& options)
    : program(export_program(commands, options)) {
    folder_.write(program.file_name, program.source);
    const std::string& command = program.build_command;
    if (command.starts_with("c++")) {
        compile(fmt::format("{}{} {}", text_of_file(library_compiler()), command.substr(3), all_warnings));
    } else {
        compile(command + (command.starts_with("nvcc") ? " -Xcompiler -Wall,-Wextra,-Wshadow"
                                                       : fmt::format(" {} -Wpedantic", all_warnings)));
    }
}

Ran BuiltProgram::shell(const std::string& command) const {
    const int status = std::system(fmt::format("cd '{}' && {} >out 2>err", folder_.path.string(), command).c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, folder_.read("out"), folder_.read("err")};
}

void BuiltProgram::compile(const std::string& command) const {
    if (const Ran ran = shell(toolkit_paths + command); ran.status != 0 || !ran.errors.empty()) {
        throw std::runtime_error(command + "\n" + ran.errors.substr(0, 4000));
    }
}

void BuiltProgram::compile_as_cpp() const {
    compile(fmt::format("c++ -std=c++17 -fsyntax-only -isystem /usr/local/cuda/include {} -x c++ {}", all_warnings,
                        program.file_name));
}

Ran BuiltProgram::run(const std::string& argument, const std::string& prefix) const {
    return shell(prefix + " ./a.out" + (argument.empty() ? "" : " '" + argument + "'"));
}

void Reference::take(const Command& command) {
    commands.push_back(command);
    CommandFile file(command, false);
    Result result = interpreter_.run(command, nullptr, {}, &file);
    if (!result.ok()) {
        throw std::runtime_error(to_text(command) + ": " + result.error->message);
    }
    if (result.values) {
        reads_[commands.size()] = std::move(*result.values);
    }
}

void Reference::add(const Commands& more) {
    for (const Command& command : more) {
        take(command);
    }
    const Inventory left = interpreter_.inventory();
    for (const BufferInfo& buffer : left.buffers) {
        take({"free", {buffer.name}});
    }
    for (const Inventory::Named& queue : left.queues) {
        take({"free", {queue.name}});
    }
}

void Reference::expect_same_reads(const Ran& ran) const {
    ASSERT_EQ(ran.status, 0) << ran.output.substr(std::max(ran.output.size(), 500UL) - 500) << ran.errors;
    std::size_t compared = 0;
    for (const std::string& line : split(ran.output, '\n')) {
        const std::size_t equals = line.find(" =");
        if (equals == std::string::npos) {
            continue;
        }
        const std::size_t number = std::stoul(line.substr(5));
        const Values& wanted = reads_.at(number);
        const Type lane{wanted.type.scalar};
        std::vector<std::string> words = split(line.substr(equals + 2), ' ');
        words.erase(words.begin());
        const std::vector<std::byte> found = words.empty() ? std::vector<std::byte>{} : parse_values(lane, words);
        ASSERT_EQ(found.size(), wanted.bytes.size()) << line;
        for (std::size_t at = 0; at < found.size(); at += lane.bytes()) {
            ASSERT_TRUE(lanes_equal(lane.scalar, &found[at], &wanted.bytes[at]))
                << "value " << at / lane.bytes() << " is " << format_lane(lane.scalar, &found[at]) << ", not "
                << format_lane(lane.scalar, &wanted.bytes[at]) << ", after " << to_text(commands.at(number - 2));
        }
        ++compared;
    }
    EXPECT_EQ(compared, reads_.size()) << ran.output;
}

} // namespace bufscope::test
