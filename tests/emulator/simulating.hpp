#pragma once

#include "emulator/emulator.hpp"
#include "language/words.hpp"
#include "support/support.hpp"

#include <fmt/format.h>

namespace bufscope::test {

#define SKIP_WITHOUT_CLANG()                                                                                           \
    if (const std::string missing = emulator::obstacle(); !missing.empty()) {                                          \
        GTEST_SKIP() << missing;                                                                                       \
    }

/// "line kind memory transactions/requests" for each access.
inline std::string counts(const Simulation& simulation) {
    std::vector<std::string> parts;
    parts.reserve(simulation.accesses.size());
    for (const Simulation::Access& access : simulation.accesses) {
        parts.push_back(fmt::format("{} {} {} {}/{}", access.line, to_string(access.kind),
                                    simulation.memories[access.memory].name, access.transactions, access.requests));
    }
    std::ranges::sort(parts);
    return fmt::format("{}", fmt::join(parts, ", "));
}

/// On the host, with the zeroed buffers `a` and `b` of 4096 floats each.
class Simulating : public testing::Test {
protected:
    void SetUp() override {
        SKIP_WITHOUT_CLANG();
        for (const char* line : {"alloc a f32 4096", "alloc b f32 4096", "fill a 0", "fill b 0"}) {
            ASSERT_TRUE(attempt(line).ok());
        }
    }

    Result attempt(const std::string& line) { return interpreter_.run(parse_command(line).value()); }
    /// Builds its entry `k`.
    Result build(const std::string& source, const std::string& options = "") {
        return attempt("kernel k inline k source=" + as_word(source) + " " + options);
    }
    Simulation simulate(const std::string& source, const std::string& words) {
        Result result = build(source);
        result = result.ok() ? attempt("simulate k " + words) : result;
        if (!result.simulation) {
            throw std::runtime_error(result.error.value().message);
        }
        EXPECT_EQ(result.simulation->errors.empty(), result.ok());
        EXPECT_TRUE(result.ok() || result.error->finding);
        return *result.simulation;
    }
    /// One line for each.
    std::string errors(const std::string& source, const std::string& words) {
        std::string text;
        for (const Simulation::Error& error : simulate(source, words).errors) {
            text += (text.empty() ? "" : "\n") + error_text(error);
        }
        return text;
    }

private:
    Interpreter interpreter_{"host"};
};

} // namespace bufscope::test
