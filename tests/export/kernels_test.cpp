// Programs that build and launch kernels with every kind of argument.
#include "export/building.hpp"

#include <fmt/core.h>

namespace bufscope::test {
namespace {

ON_EVERY_DEVICE(ExportedKernels);

Reference& with_all_arguments(Reference& reference, bool cuda) {
    reference.add(export_script("arguments", cuda ? ProgramTarget::cuda : ProgramTarget::opencl));
    reference.add(export_script(cuda ? "arguments-cuda" : "arguments-opencl"));
    return reference;
}

TEST_P(ExportedKernels, ReadWhatBufscopeReadsInC) {
    if (is("cuda") ? !has_cuda_toolkit() : device.info().platform != "Portable Computing Language") {
        GTEST_SKIP() << "one driver of each kind stands for all";
    }
    Reference reference(device.id());
    const BuiltProgram built(with_all_arguments(reference, is("cuda")).commands,
                             {.target = is("cuda") ? ProgramTarget::cuda : ProgramTarget::opencl});
    reference.expect_same_reads(built.run(is("cuda") ? device.id().substr(5) : device.info().name));
}

TEST_P(ExportedKernels, ReadWhatBufscopeReadsThroughTheLibrary) {
    if (!has_library_compiler() || (!is("cuda") && device.info().platform != "Portable Computing Language")) {
        GTEST_SKIP() << "it takes seconds to build, so one driver of each kind stands for all";
    }
    Reference reference(device.id());
    const BuiltProgram built(with_all_arguments(reference, is("cuda")).commands, {.target = ProgramTarget::cpp});
    reference.expect_same_reads(built.run("", "BUFSCOPE_DEVICE=" + device.id()));
}

TEST(ExportKernels, CudaProgramsWithEveryArgumentCompile) {
    if (!has_cuda_toolkit()) {
        GTEST_SKIP() << "there is no CUDA toolkit with NVRTC";
    }
    for (const char* name : {"arguments", "arguments-cuda"}) {
        const BuiltProgram built(export_script(name, ProgramTarget::cuda), {.target = ProgramTarget::cuda});
        built.compile_as_cpp();
        EXPECT_NE(built.program.source.find("\"-DREAL=float\", NULL"), std::string::npos);
    }
}

TEST(ExportKernels, ANumberNeedsATypeThatTheSourceLeavesOpen) {
    const std::string start =
        R"(kernel k k.cl k source="#if WIDE\ntypedef double real;\n#else\ntypedef float real;\n#endif\n)"
        R"(kernel void k(real x) {}")"
        "\n";
    const auto outcome = [&](const std::string& line) {
        return code_of([&] { export_program(commands_in(start + line), {}); });
    };
    EXPECT_EQ(outcome("launch k 2 global=1"), "unsupported");
    EXPECT_EQ(outcome("launch k f32:2 global=1"), "none");
    EXPECT_EQ(outcome("simulate k 2 global=1"), "none");
    EXPECT_EQ(outcome("simulate other 2 global=1"), "no-such-name");
}

} // namespace
} // namespace bufscope::test
