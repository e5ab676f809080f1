#include "apis/calls.hpp"
#include "backends/opencl/raw.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

namespace bufscope::test {
namespace {

CallArgument address_argument(std::uint64_t bits) {
    return {{CallValue::Form::pointer, bits}};
}

CallArgument number_argument(std::uint64_t bits) {
    return {{CallValue::Form::natural, bits}};
}

std::string explained_call(const DriverCall& call) {
    std::string text = call.name;
    for (const auto& [name, value] : explain_arguments(call)) {
        text += fmt::format(" {}={}", name, value);
    }
    return text + " > " + to_text(call.outcome.value()) + (is_bookkeeping(call) ? " (aside)" : "");
}

TEST(Calls, NameTheirArgumentsAndFlags) {
    const auto at = address_argument, number = number_argument;
    EXPECT_EQ(
        explained_call({"clCreateBuffer", {at(1), number(65601), number(24), at(0), at(2)}, CallOutcome{.made = 3}}),
        "clCreateBuffer context=0x1 flags=CL_MEM_READ_WRITE | 0x10040 size=24 host_ptr=NULL status=0x2 > 0x3");
    const CallArgument global{at(9).value, std::vector<std::uint64_t>{4, 2}};
    EXPECT_EQ(explained_call({"clEnqueueNDRangeKernel",
                              {at(1), at(2), number(2), at(0), global, at(0), number(0), at(0), at(3)},
                              CallOutcome{.status = "CL_SUCCESS"}}),
              "clEnqueueNDRangeKernel queue=0x1 kernel=0x2 dimensions=2 offset=NULL global=(size_t[]){4, 2} local=NULL "
              "waits=0 wait_list=NULL event=0x3 > CL_SUCCESS");
    EXPECT_EQ(explained_call({"cuEventRecord", {at(1), at(2)}, CallOutcome{.status = "CUDA_SUCCESS"}}),
              "cuEventRecord =0x1 =0x2 > CUDA_SUCCESS (aside)");
    const DriverCall stream{"cuStreamCreate", {at(1), number(1)}, CallOutcome{}};
    EXPECT_EQ(explained_call(stream), "cuStreamCreate stream=0x1 flags=CU_STREAM_NON_BLOCKING > ");
    EXPECT_EQ(call_lines({&stream, 1}, 3),
              (std::vector<std::string>{"cuStreamCreate(0x1, 1);", "// and 3 more calls"}));
}

TEST(Calls, WaitForWorkOnlyIfTheyBlock) {
    DriverCall read{"clEnqueueReadBuffer", std::vector(9, number_argument(1))};
    EXPECT_TRUE(queues_work(read) && waits_for_work(read));
    read.arguments[2] = number_argument(0);
    EXPECT_TRUE(queues_work(read) && !waits_for_work(read));
    EXPECT_TRUE(waits_for_work({"cuStreamSynchronize"}) && !queues_work({"cuStreamSynchronize"}));
    EXPECT_FALSE(waits_for_work({"unknown"}) || queues_work({"unknown"}));
}

TEST(Calls, HaveFailedOnlyWithAnError) {
    const auto judged = [](const CallOutcome& outcome) {
        return to_text(outcome) + (outcome.verdict == CallOutcome::Verdict::failure ? " failed" : "");
    };
    EXPECT_EQ(judged({}), "");
    EXPECT_EQ(judged(backend::status_outcome(0, "0")), "0");
    EXPECT_EQ(judged(backend::opencl::outcome_of(CL_SUCCESS)), "CL_SUCCESS");
    EXPECT_EQ(judged(backend::status_outcome(6, "6")), "6 failed");
    EXPECT_EQ(judged(backend::opencl::outcome_of(-9999)), "-9999 failed");
    EXPECT_EQ(judged(backend::opencl::outcome_of(CL_INVALID_VALUE)), "CL_INVALID_VALUE failed");
    EXPECT_EQ(judged(backend::made_outcome(MAP_FAILED, false)), "0xffffffffffffffff failed");
}

} // namespace
} // namespace bufscope::test
