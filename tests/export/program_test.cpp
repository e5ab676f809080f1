// Exported programs whose work is all on the host, and what export refuses.
#include "export/building.hpp"

#include <random>

namespace bufscope::test {
namespace {

/// Every pair of types, from bits that are random or lie where rounding and saturation turn.
Commands all_conversions() {
    std::mt19937_64 random(7);
    std::string script = "use host\nalloc edges f64 28\nwrite edges 0 -0 nan inf -inf 0.5 -1.5 2.5 127.9 -128.9 255.5 "
                         "448 464 465 57344 61440 65519 65520 2147483648 -2147483649 4294967296 9223372036854775808 "
                         "18446744073709551616 1e-7 2.98023223876953125e-8 0.0009765625 3.4028235677973366e38 1e-45\n";
    const auto name = [](int scalar) { return Type{static_cast<Scalar>(scalar)}.name(); };
    constexpr int scalars = static_cast<int>(Scalar::f8e5m2) + 1;
    for (int to = 0; to < scalars; ++to) {
        script += fmt::format("alloc to_{0} {0} 284\nview bytes_{0} to_{0} u8\n", name(to));
    }
    for (int from = 0; from < scalars; ++from) {
        script += fmt::format("alloc from {} 284\nview bits from u8\n", name(from));
        for (const char* data : {"iota", "address", "random"}) {
            script += fmt::format("generate from[3:] {} seed={}\nread from[3:]\n", data, random());
        }
        script += fmt::format("generate bits {} seed={}\ncopy edges from[256:]\n",
                              Type{static_cast<Scalar>(from)}.bytes() == 1 ? "iota" : "random", random());
        for (int to = 0; to < scalars; ++to) {
            script += fmt::format("copy from to_{0}\nread bytes_{0}\n", name(to));
        }
        script += "free from\nfree bits\n";
    }
    return commands_in(script);
}

std::string file_script(const Folder& folder) {
    folder.write("plain.npy", npy("'<i2'", "2, 2", packed("i16", "1 -2 3 4")));
    folder.write("turned.npy", npy("'>u2'", "2, 3", std::string("\0\1\0\2\0\3\0\4\0\5\0\6", 12), true));
    folder.write("odd \"name\" µ\\.bin", std::string("H\1\2\0\3", 5));
    folder.write("table.csv", "x,y\r\n1.5,2\r\n3,nan\r\n");
    return "use host\nload a plain.npy type=f32\nload b turned.npy\nload c 'odd \"name\" µ\\.bin' type=u16 skip=1B "
           "endian=big\nload d table.csv\nread a\nread b\nread c\nread d\nsave a a.npy endian=big\nsave b b.bin "
           "type=f16\n"
           "save d d.safetensors array=d\nsave b b.tsv\nload e a.npy\nload f b.bin type=f16 skip=1\nread e\nread f\n"
           "alloc g u8 2,2\nwrite g 0 1 5 6\nsave g g.csv\n";
}

const std::string analysis_script =
    "use host\nalloc a f32 8\nwrite a 0 1 2 nan inf 1 2 6\nalloc b i8 8\ncopy a b\nstats a\nhistogram a bins=3\n"
    "find a 1 2\nfind a nan 6 match=any\nfind a[1:] min=2 max=6\nfind b bytes=0?7f\ncompare a b atol=0.5\n"
    "view pairs b i8x2\nfind pairs min=0.5 max=300\nhistogram b bins=2 min=200\nalloc ns u8 1\n"
    "write a 0.1 0.7 0.75 0.8\nhistogram a[:4] bins=2 min=0.1 max=0.8\n";

std::string without_line_numbers(const std::string& output) {
    std::string rest;
    for (const std::string& line : split(output, '\n')) {
        rest += line.empty() || line.find(" =") != std::string::npos ? "" : line.substr(line.find(": ") + 2) + "\n";
    }
    return rest;
}

void expect_files_and_analysis(ProgramTarget target, const std::vector<std::string>& more = {}) {
    const Folder folder;
    Reference reference("host");
    reference.add(commands_in(file_script(folder), folder.path));
    reference.add(commands_in(analysis_script));
    for (const std::string& name : more) {
        reference.add(export_script(name));
    }
    std::map<std::string, std::string> saved;
    for (const char* name : {"a.npy", "b.bin", "d.safetensors", "b.tsv", "g.csv"}) {
        saved[name] = folder.read(name);
        std::filesystem::remove(folder.path / name);
    }
    const BuiltProgram built(reference.commands, {.target = target});
    const Ran ran = built.run();
    reference.expect_same_reads(ran);
    for (const auto& [name, bytes] : saved) {
        EXPECT_EQ(folder.read(name), bytes) << name;
    }
    EXPECT_EQ(without_line_numbers(ran.output),
              "a: count 8, zeros 1, nans 1, infs 1, min 0, max 6, sum 12, mean 2, stddev 1.91485422\n"
              "a: 3 bins from 0 to 6: 3 2 1\na: 1 5 (2 found)\na: 3 7 (2 found)\na[1:]: 2 6 7 (3 found)\n"
              "b: 3 (1 found)\na: 2 of 8 differ, largest error inf\n"
              "pairs: 0 1 2 3 (4 found)\nb: 2 bins from 200 to 201: 0 0\n"
              "a[:4]: 2 bins from 0.10000000149011612 to 0.80000001192092896: 1 3\n");
    const Ran again = built.run();
    EXPECT_EQ(again.status, 2) << "a file is replaced only with overwrite=yes";
    EXPECT_NE(again.errors.find("a.npy: File exists"), std::string::npos) << again.errors;
}

TEST(Export, ConvertsAndGeneratesBufscopesBits) {
    Reference reference("host");
    reference.add(all_conversions());
    const BuiltProgram built(reference.commands, {});
    reference.expect_same_reads(built.run());
    built.compile_as_cpp();
}

TEST(Export, LoadsSavesAndAnalysesInC) {
    expect_files_and_analysis(ProgramTarget::opencl);
}

TEST(Export, LoadsSavesAndAnalysesWithTheLibrary) {
    if (!has_library_compiler()) {
        GTEST_SKIP() << "the library's build is not here";
    }
    expect_files_and_analysis(ProgramTarget::cpp);
}

TEST(Export, AWrongExpectationFailsTheLibrarysProgram) {
    if (!has_library_compiler()) {
        GTEST_SKIP() << "the library's build is not here";
    }
    // One program for both, since it takes seconds to build: the file chooses.
    const Folder folder;
    folder.write("choice", "\1");
    const BuiltProgram built(
        commands_in("use host\nload a choice\nexpect a 1\nexpect-error overlap fill a 0", folder.path),
        {.target = ProgramTarget::cpp});
    const Ran unrefused = built.run();
    EXPECT_EQ(unrefused.status, 1);
    EXPECT_EQ(unrefused.output, "FAIL: line 4: fill: expected overlap, but it succeeded\n");
    folder.write("choice", "\2");
    const Ran wrong = built.run();
    EXPECT_EQ(wrong.status, 1);
    EXPECT_EQ(wrong.output, "FAIL: line 3: a: value 0 is 2, not 1\n");
}

TEST(Export, CudaProgramsCompileAsCAndAsCpp) {
    if (!has_cuda_toolkit()) {
        GTEST_SKIP() << "there is no CUDA toolkit with NVRTC";
    }
    for (const std::string name :
         {"memory", "names", "ordering", "kernels", "other-kinds", "driver-calls", "strides", "expectations"}) {
        const BuiltProgram built(export_script(name, ProgramTarget::cuda),
                                 {.target = ProgramTarget::cuda, .reproducer = name == "driver-calls"});
        built.compile_as_cpp();
        EXPECT_EQ(built.program.build_command,
                  name == "kernels" ? "nvcc program.c -lcuda -lnvrtc" : "cc program.c -lcuda");
    }
}

TEST(Export, TextStaysText) {
    const BuiltProgram built({}, {.comment = "*/ #error one \\\n#error two ?\?/\n\xe2\x80\xae#error three\r#error four",
                                  .file_name = "-it's $(exit 1) \"a\".c"});
    EXPECT_EQ(built.run().status, 0);
}

TEST(Export, HoldsOnlyTheHelpersThatItUses) {
    const std::string source =
        export_program(
            commands_in("unchecked alloc a u8 4\nexpect-error driver:cl_invalid_value unchecked read a[2:+4]"),
            {.reproducer = true})
            .source;
    EXPECT_NE(source.find("EXPECT_STATUS(status == CL_INVALID_VALUE);"), std::string::npos);
    EXPECT_EQ(source.find("expect_u8"), std::string::npos);
    EXPECT_LT(std::ranges::count(source, '\n'), 130);
}

} // namespace
} // namespace bufscope::test
