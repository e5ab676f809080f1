#include "support/support.hpp"

#include <fmt/core.h>

namespace bufscope::test {
namespace {

ON_EVERY_DEVICE(Unchecked);

bool made_call(const Result& result, std::string_view name) {
    return std::ranges::any_of(result.calls, [&](const DriverCall& call) { return call.name == name; });
}

TEST_P(Unchecked, LegalCommandsMoveTheSameBytes) {
    run(R"(unchecked alloc a u16 8
           alloc b u16 8
           alloc h u16 8 on=host
           unchecked write a 1 2 3 4 5 6 7 8
           fill b 0
           unchecked copy a[1:4] b[4:]
           unchecked expect b 0 0 0 0 2 3 4 0
           unchecked read b into=h
           expect h 0 0 0 0 2 3 4 0
           unchecked copy-rect a b size=2,2 src=2,0 src-pitch=8,0
           expect b 2 6 0 0 2 3 4 0
           unchecked copy-rect a[4:] h[1:] size=4,2 dst-pitch=8,0
           expect h 0 5 6 0 2 7 8 0
           unchecked copy-rect h a size=2,2 src=2,0 src-pitch=8,0
           expect a[:3] 5 7 3)");
    const Result result = attempt("unchecked expect a[:3] 5 7 4");
    EXPECT_TRUE(result.error.value().finding);
    EXPECT_TRUE(result.error->message.starts_with("a[2] is 3, not 4")) << result.error->message;
    EXPECT_EQ(to_text(run("unchecked read a[2]").replay.value()), "unchecked read a[2]");
}

TEST_P(Unchecked, TheDriverIsAskedWhatBufscopeWouldRefuse) {
    run("alloc a u8 64\nfill a 1");
    const Result result = attempt("unchecked read a[60:+8]");
    if (is("host")) {
        EXPECT_EQ(result.error.value().code, ErrorCode::out_of_range);
        EXPECT_EQ(run("unchecked read a").report.value().notes.size(), 1);
        return;
    }
    EXPECT_TRUE(made_call(result, is("cuda") ? "cuMemcpyDtoHAsync" : "clEnqueueReadBuffer"));
    EXPECT_EQ(result.error.value().code, ErrorCode::driver);
    run("expect-error driver:CL_INVALID_VALUE,CUDA_ERROR_INVALID_VALUE unchecked read a[60:+8]");
    EXPECT_FALSE(attempt("expect-error driver:CL_MAP_FAILURE unchecked read a[60:+8]").ok());
    run("expect-error driver unchecked alloc z u8 0");
}

TEST_P(Unchecked, HostMemoryIsNeverOverrun) {
    run(R"(alloc a u8 64
           alloc h u8 8 on=host
           expect-error out-of-range unchecked read a into=h
           expect-error out-of-range unchecked write a from=h[:+9]
           expect-error out-of-range unchecked copy-rect a h size=4,3)");
}

TEST_P(Unchecked, AGateHoldsWorkInTheDriver) {
    if (is("host") || is_slow()) {
        GTEST_SKIP() << "no driver here holds work behind a gate";
    }
    run(R"(alloc a u8 4
           alloc b u8 4
           write a 1 2 3 4
           unchecked gate g
           unchecked copy a b after=g event=e
           expect-event e pending
           expect-error deadlock unchecked wait e
           expect-error deadlock unchecked read b
           expect-error deadlock read b
           expect-error deadlock wait
           open g
           expect b 1 2 3 4
           expect-event e done
           expect-error mismatch expect-event e pending
           gate ordinary
           expect-error deadlock unchecked copy a b after=ordinary event=f)");
}

TEST_P(Unchecked, StampsAreHeldToTheHostsClock) {
    if (is("host") || !device.info().device_clock.available) {
        GTEST_SKIP() << "there are no true stamps";
    }
    run(R"(alloc a u8 4096
           alloc b u8 4096
           unchecked copy a b event=first
           wait first
           pause 20
           unchecked copy b a event=second
           unchecked wait second
           expect-error mismatch expect-times second first
           expect-error mismatch expect-times first second apart=100000)");
}

TEST_P(Unchecked, SubBuffersAndMapsAreTheDriversOwn) {
    if (!is("opencl")) {
        GTEST_SKIP() << "only OpenCL has these calls";
    }
    run(R"(alloc h u8 8192 on=host
           fill h 7
           unchecked alloc a u8 8192 from=h flags=CL_MEM_READ_WRITE,cl_mem_copy_host_ptr
           unchecked sub s a[4096:+4]
           expect-info s offset 4096
           expect-info s parent a
           expect-error mismatch expect-info s size 5
           unchecked map m s[1:3] rw
           expect-error mapped read a
           expect-error mapped free m
           write m 1 2
           unmap m
           unchecked expect s 7 1 2 7
           expect-error bad-value unchecked alloc b u8 4 flags=CL_MEM_REED_ONLY)");
}

TEST_P(Unchecked, AKernelIsLaunchedAsGiven) {
    if (is("host")) {
        GTEST_SKIP() << "the host has no kernel language";
    }
    run(fmt::format(
        "kernel k k.txt put source=\"{}\"",
        is("cuda")
            ? "extern \\\"C\\\" __global__ void put(int* a, int v) { a[blockIdx.x * blockDim.x + threadIdx.x] = v; }"
            : "kernel void put(global int* a, int v) { a[get_global_id(0)] = v; }"));
    run("alloc a i32 3\nunchecked launch k a i32:-4 global=3 event=e\nexpect a -4 -4 -4");
}

TEST(UncheckedWords, ThePrefixIsReadStrictly) {
    EXPECT_EQ(to_text(parse_command("Expect-Error driver:X UNCHECKED read a").value()),
              "expect-error driver:X unchecked read a");
    EXPECT_EQ(code_of([] { parse_command("unchecked"); }), "syntax");
    EXPECT_EQ(code_of([] { parse_command("unchecked unchecked read a"); }), "syntax");
    EXPECT_EQ(code_of([] { parse_command("unchecked expect-error driver read a"); }), "syntax");
    EXPECT_EQ(code_of([] { parse_command("alloc a u8 4 flags=0"); }), "syntax");
    EXPECT_EQ(code_of([] { parse_command("unchecked stats a"); }), "unsupported");
    EXPECT_EQ(code_of([] { parse_command("marker now"); }), "syntax");
}

} // namespace
} // namespace bufscope::test
