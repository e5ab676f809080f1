// What NVRTC builds, and tells of a kernel, without a card.
#include "backends/cuda/nvrtc.hpp"
#include "core/build_options.hpp"
#include "core/text.hpp"
#include "export/building.hpp"

#include <fmt/core.h>

namespace bufscope::test {
namespace {

class Nvrtc : public testing::Test {
protected:
    static constexpr backend::cuda::Target target{90, 99000};

    void SetUp() override {
        if (const std::string obstacle = backend::cuda::nvrtc_obstacle(target); !obstacle.empty()) {
            GTEST_SKIP() << obstacle;
        }
    }

    static std::string signature(const std::string& source, const std::string& entry,
                                 const std::vector<std::string>& options = {}) {
        const backend::cuda::Cubin cubin = backend::cuda::compile_cubin(target, source, entry, options);
        EXPECT_EQ(cubin.log, "");
        std::vector<std::string> all;
        for (const KernelParameter& each : cubin.parameters.value()) {
            all.push_back(fmt::format("{} {} ({}, {})", each.declared, each.name, each.type ? each.type->name() : "-",
                                      each.bytes.value_or(0)));
        }
        return join(all, "; ");
    }
};

TEST_F(Nvrtc, TellsTheParametersOfAnyEntry) {
    const std::string source = R"(#include <cuda_fp16.h>
        #include <cuda_runtime.h>
        #include <float.h>
        #include <math.h>
        #include <stdint.h>
        typedef REAL real;
        extern "C" __global__ void plain(const real* __restrict__ in, const uint64_t n, float3 v, __half h) {}
        __global__ void none() { printf("%f %f %f", INFINITY, NAN, FLT_MAX); }
        namespace n {
        template <class A, class B> struct Pair { A a; B b; };
        template <class T, int N> __global__ void generic(T (*rows)[N], Pair<T, char> pair, T* const* table) {}
        })";
    const std::vector<std::string> options{"-D", "REAL=double"};
    EXPECT_EQ(signature(source, "plain", options),
              "const double* in (f64, 0); unsigned long long n (u64, 8); float3 v (f32x3, 12); __half h (f16, 2)");
    EXPECT_EQ(signature(source, "none", options), "");
    EXPECT_EQ(signature(source, "n::generic<int, 4>", options),
              "int* rows (i32, 0); n::Pair<int, char> pair (-, 8); int** table (-, 0)");
    EXPECT_EQ(code_of([&] { signature(source, "n::generic", options); }), "no-such-name");
    EXPECT_EQ(code_of([&] { signature(source, "plain"); }), "bad-file");
    EXPECT_EQ(code_of([&] { signature(source, "plain", {"-O9"}); }), "bad-value");
}

TEST_F(Nvrtc, BuildsTheDeviceTestsKernels) {
    for (const char* name : {"arguments", "arguments-cuda"}) {
        const Op op = export_script(name, ProgramTarget::cuda).at(0);
        const op::Kernel& kernel = *op.as<op::Kernel>();
        EXPECT_EQ(signature(kernel.source.value(), kernel.entry, without_relative_folders(kernel.options).arguments),
                  kernel.name == "reverse" ? "int* a (i32, 0); int unused (i32, 4)"
                                           : "float* out (f32, 0); const float* in (f32, 0); float bias (f32, 4); "
                                             "Step step (-, 12); uint2 where (u32x2, 8)");
    }
}

TEST_F(Nvrtc, FindsTheToolkitsHeaders) {
    EXPECT_EQ(signature("#include <stdint.h>\n#include <cooperative_groups.h>\n"
                        "__global__ void k(int32_t* a) { *a = cooperative_groups::this_thread_block().size(); }",
                        "k"),
              "int* a (i32, 0)");
}

TEST_F(Nvrtc, NamesAVariableAsWeExpect) {
    const std::string image =
        backend::cuda::compile_cubin(target,
                                     "namespace a { namespace bc { __constant__ int mask[2]; } }\n"
                                     "__global__ void k(int* p) { *p = a::bc::mask[*p]; }",
                                     "k")
            .image;
    EXPECT_NE(image.find(cuda_variable_symbol("a::bc::mask") + '\0'), std::string::npos);
}

} // namespace
} // namespace bufscope::test
