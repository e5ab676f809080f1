// What the engine's tests share.
#pragma once

#include "interpreter/interpreter.hpp"

#include <bufscope/bufscope.hpp>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

namespace bufscope::test {

#ifdef __SANITIZE_THREAD__
inline constexpr bool thread_sanitizer = true;
#else
inline constexpr bool thread_sanitizer = false;
#endif

/// The devices to test: those in $BUFSCOPE_TEST_DEVICES, separated by commas, or all that are present.
std::vector<std::string> device_ids();

/// A file under tests/. $BUFSCOPE_TEST_FILES names that folder when the tests run away from their source.
std::filesystem::path test_file(const std::string& name);

/// The code of the Error that `work` throws, or "none".
std::string code_of(const std::function<void()>& work);

class OnDevice : public testing::TestWithParam<std::string> {
protected:
    /// Runs one line, whatever comes of it.
    Result attempt(const std::string& line);
    /// Runs lines that must all succeed, and gives the last result.
    Result run(const std::string& lines);
    std::vector<std::byte> bytes_of(const std::string& range) { return run("read " + range).values.value().bytes; }

    bool has(Kind kind) const { return device.info().kinds.at(static_cast<std::size_t>(kind)).available; }
    bool is(std::string_view backend) const { return device.info().backend == backend; }
    /// Oclgrind interprets its kernels.
    bool is_slow() const { return device.info().platform == "Oclgrind"; }

    Device device = Device::find(GetParam());
    Interpreter interpreter{device.id()};
};

std::string device_test_name(const testing::TestParamInfo<std::string>& parameter);

#define ON_EVERY_DEVICE(Suite)                                                                                         \
    class Suite : public OnDevice {}; /* NOLINT(bugprone-macro-parentheses) */                                         \
    INSTANTIATE_TEST_SUITE_P(Devices, Suite, testing::ValuesIn(device_ids()), device_test_name)

} // namespace bufscope::test
