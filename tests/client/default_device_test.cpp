#include "client/environment.hpp"

#include <bufscope/device.hpp>
#include <gtest/gtest.h>

#include <iostream>

namespace bufscope::test {
namespace {

[[noreturn]] void print_default_device() {
    try {
        std::cerr << Device::get_default().id();
    } catch (const Error& error) {
        std::cerr << to_string(error.code()) << ": " << error.what();
    }
    std::_Exit(0);
}

// The library discovers once in a process, so this needs a new one.
TEST(DefaultDevice, OfTheLibraryIsNotTheHostWhereADriverHasFailed) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const ScopedVariables broken({{"BUFSCOPE_TEST_DEVICES", "host"},
                                  {"BUFSCOPE_DEVICE", ""},
                                  {"LD_LIBRARY_PATH", beside_programs("stand-in")},
                                  {"STAND_IN_CUDA_INIT", "100"},
                                  {"OCL_ICD_VENDORS", beside_programs("stand-in/libstand_in_opencl.so")},
                                  {"STAND_IN_OPENCL_FAILS", "1"}});
    EXPECT_EXIT(print_default_device(), testing::ExitedWithCode(0), "driver: .*OpenCL Twins: clGetDeviceIDs failed");
}

} // namespace
} // namespace bufscope::test
