// Parameters from the spelling of a type, and from a kernel's source.
#include "core/declared_parameters.hpp"
#include "core/text.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace bufscope::test {
namespace {

std::string parameter_summary(const KernelParameter& parameter) {
    constexpr std::array forms{"unknown", "pointer", "local", "value", "structure", "image", "sampler"};
    return fmt::format("{}{}{}{}", parameter.name.empty() ? "" : parameter.name + ":",
                       parameter.read_only ? "const " : "", forms.at(static_cast<std::size_t>(parameter.form)),
                       parameter.type ? " " + parameter.type->name() : "");
}

std::string declared_summary(const std::string& source, Language language, const std::vector<std::string>& options = {},
                             const std::string& entry = "k") {
    const KernelParameters parameters = declared_parameters(source, entry, options, language);
    std::vector<std::string> all;
    for (const KernelParameter& parameter : parameters.value_or(std::vector<KernelParameter>{})) {
        all.push_back(parameter_summary(parameter));
    }
    return parameters ? join(all, ", ") : "unsure";
}

TEST(KernelParameters, FollowFromTheSpellingOfTheirTypes) {
    using enum Language;
    for (const auto& [spelling, language, expected] : std::vector<std::tuple<std::string, Language, std::string>>{
             {"float const* restrict", opencl, "const pointer f32"},
             {"__global float* const", opencl, "pointer f32"},
             {"__constant uchar16 *", opencl, "const pointer u8x16"},
             {"__local long*", opencl, "local i64"},
             {"write_only image2d_t", opencl, "image"},
             {"sampler_t", opencl, "sampler"},
             {"unsigned long long", cuda, "value u64"},
             {"unsigned", cuda, "value u32"},
             {"__nv_bfloat162", cuda, "value bf16x2"},
             {"const float**", cuda, "pointer"},
             {"float const (*) [32]", cuda, "const pointer f32"},
             {"Matrix<const float*, 4>", cuda, "structure"},
             {"float8", cuda, "structure"},
             {"local", cuda, "structure"}}) {
        EXPECT_EQ(parameter_summary(parameter_of_type(spelling, language)), expected) << spelling;
    }
}

TEST(KernelParameters, AreReadFromTheSource) {
    using enum Language;
    EXPECT_EQ(
        declared_summary("/* k(int no) {} */ void k(int);\ntypedef T real; typedef struct { real a; } S;\n"
                         "#define IN const __global\nkernel __attribute__((vec_type_hint(int))) void k(IN real a[], "
                         "real b, // c,\n S s, struct U u, unsigned, local int* t) { k(1); }",
                         opencl, {"-D", "T=double"}),
        "a:const pointer f64, b:value f64, s:structure, u:structure, value u32, t:local i32");
    EXPECT_EQ(
        declared_summary("namespace a { __global__ void k(int x) {} }\nnamespace b { template <typename T, int N>\n"
                         "__global__ void __launch_bounds__(N) k(const T (*rows)[N], T y = T(1), Pair<T, T> p) {} }",
                         cuda, {}, "b::k<unsigned char, 4>"),
        "rows:const pointer u8, y:value u8, p:unknown");
    EXPECT_EQ(declared_summary("__global__ void k(void) {}", cuda), "");
}

TEST(KernelParameters, DynamicSharedMemoryCountsOnlyInTheEntrysOwnBody) {
    const std::string source = "__global__ void a() { if (1) {} }\n__global__ void b() { extern __shared__ int t[]; }\n"
                               "__global__ void c() {\n#if 0\nextern __shared__ int t[];\n#endif\n}";
    EXPECT_FALSE(declares_dynamic_shared(source, "a"));
    EXPECT_TRUE(declares_dynamic_shared(source, "b"));
    EXPECT_FALSE(declares_dynamic_shared(source, "c"));
}

TEST(KernelParameters, AreNotGuessed) {
    using enum Language;
    EXPECT_EQ(
        declared_summary(
            "#if A\n#define T float\n#else\n#define T int\n#endif\nkernel void k(T x, const global T* p) {}", opencl),
        "x:unknown, p:const pointer");
    EXPECT_EQ(declared_summary("#ifdef A\n#define float double\n#endif\nkernel void k(float x) {}", opencl),
              "x:unknown");
    EXPECT_EQ(
        declared_summary("#if A\n#define C const\n#else\n#define C\n#endif\nkernel void k(C global int* p) {}", opencl),
        "p:unknown");
    EXPECT_EQ(declared_summary("#if A\n#define T int\n#else\ntypedef float T;\n#endif\nkernel void k(T x) {}", opencl),
              "x:unknown");
    for (const char* source :
         {"kernel void k(int a\n#if B\n, int b\n#endif\n) {}",
          "#define TWO(a) int a, int a##2\nkernel void k(TWO(x)) {}",
          "#if A\nkernel void k(int a) {}\n#else\nkernel void k(float a) {}\n#endif", "kernel void k(int a", "k(", "",
          "#define A A A A A\nkernel void k(A) {}", "typedef; using =; } \"k(\\"}) {
        EXPECT_EQ(declared_summary(source, opencl), "unsure") << source;
    }
}

} // namespace
} // namespace bufscope::test
