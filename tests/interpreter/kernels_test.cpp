#include "language/words.hpp"
#include "support/support.hpp"

namespace bufscope::test {
namespace {

ON_EVERY_DEVICE(Kernels);

std::string kernel_line(bool cuda) {
    const char* opencl_source =
        "__kernel void add(__global float* a, uint skip, float4 v) { a[get_global_id(0) + skip] = v.x + v.w; }";
    const char* cuda_source = "__global__ void add(float* a, unsigned skip, float4 v) { a[blockIdx.x * blockDim.x + "
                              "threadIdx.x + skip] = v.x + v.w; }";
    return "kernel k add.txt add source=" + as_word(cuda ? cuda_source : opencl_source);
}

TEST_P(Kernels, RunWithBuffersScalarsAndVectors) {
    if (!device.info().user_kernels.available) {
        GTEST_SKIP() << device.info().user_kernels.reason;
    }
    run(kernel_line(is("cuda")) + R"(
        alloc a f32 2048
        fill a 0
        launch k a u32:1 f32x4:1,2,3,4 global=3
        expect a[:5] 0 5 5 5 0
        launch k a[4KiB:] u32:0 f32x4:2,0,0,4 global=4 local=2 event=e
        wait e
        expect a[1023:+6] 0 6 6 6 6 0
        expect-error bad-value launch k a u32:0 global=1
        expect-error bad-value launch k a u64:0 f32x4:0,0,0,0 global=1
        expect-error bad-value launch k a u32:0 f32x4:0,0,0,0 global=3 local=2
        expect-error no-such-name launch k b u32:0 f32x4:0,0,0,0 global=1)");
    EXPECT_EQ(attempt("launch k a[1:] u32:0 f32x4:0,0,0,0 global=1").ok(), is("cuda"));

    const Result broken = attempt("kernel bad bad.txt bad source=\"void bad( { undeclared }\"");
    EXPECT_EQ(broken.error->code, ErrorCode::bad_file);
    EXPECT_NE(broken.build_log.find("error"), std::string::npos);
    std::string missing = kernel_line(is("cuda"));
    run("expect-error no-such-name " + missing.replace(missing.find(" add "), 5, " sub "));
}

TEST_P(Kernels, GuardsNameWhoOverranThem) {
    if (!device.info().user_kernels.available) {
        GTEST_SKIP() << device.info().user_kernels.reason;
    }
    run(kernel_line(is("cuda")) + "\nalloc a f32 8 guard=64B\nlaunch k a u32:0 f32x4:1,0,0,0.1 global=8");
    const Result overrun = attempt("launch k a u32:0 f32x4:1,0,0,0.1 global=9");
    ASSERT_FALSE(overrun.ok());
    EXPECT_EQ(overrun.error->message,
              "kernel add overran a buffer of 32 B: it changed 4 guard bytes, up to 4 B past the end of a");
    EXPECT_TRUE(overrun.error->finding);
    EXPECT_EQ(to_text(overrun.replay.value()), "expect-error out-of-range launch k a u32:0 f32x4:1,0,0,0.1 global=9");
    run("fill a 0\nlaunch k a u32:1 f32x4:1,0,0,0 global=8 event=late\nfill a 0 event=innocent\nwait "
        "innocent\nexpect-error out-of-range wait late");
    run(R"(gate g
           launch k a u32:1 f32x4:2,0,0,0 global=8 after=g event=before_map
           map m a read event=none
           open g
           expect-error out-of-range wait before_map
           unmap m
           alloc p f32 1,3 pitch=auto guard=16B
           expect-error out-of-range launch k p u32:0 f32x4:2,0,0,0 global=4)");
}

} // namespace
} // namespace bufscope::test
