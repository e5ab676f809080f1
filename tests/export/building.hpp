// Exports a script, builds the program as its own first lines say, and runs it.
#pragma once

#include "export/program.hpp"
#include "files/fixtures.hpp"
#include "support/support.hpp"

namespace bufscope::test {

using Commands = std::vector<Command>;

Commands commands_in(const std::string& text, const std::filesystem::path& folder = {});
/// A script of tests/export/scripts, with its kernels in the target's dialect.
Commands export_script(const std::string& name, ProgramTarget dialect = ProgramTarget::opencl);

/// Commands that pass on any device and race with nothing, over buffers of all shapes, with reads among them.
Commands random_commands(int seed, int attempts);

struct Ran {
    int status = 0;
    std::string output, errors;
};

bool has_cuda_toolkit();
bool has_library_compiler();

class BuiltProgram {
public:
    /// Throws with the compiler's words if it has any.
    BuiltProgram(const Commands& commands, const ProgramOptions& options);
    /// `prefix` sets variables.
    Ran run(const std::string& argument = "", const std::string& prefix = "") const;
    /// The same file through a C++ compiler, as nvcc takes it if it is named .cu.
    void compile_as_cpp() const;

    const Program program;

private:
    Ran shell(const std::string& command) const;
    void compile(const std::string& command) const;

    Folder folder_;
};

/// Runs the commands, which must succeed, and then holds the values that the program printed against Bufscope's.
class Reference {
public:
    explicit Reference(const std::string& device) : interpreter_(device) {}

    /// Adds the commands, and then those that free all that they have named.
    void add(const Commands& more);
    void expect_same_reads(const Ran& ran) const;

    Commands commands;

private:
    void take(const Command& command);

    Interpreter interpreter_;
    std::map<std::size_t, Values> reads_;
};

} // namespace bufscope::test
