// The words of `kernel`, `launch` and `simulate`, and the files that a kernel includes.
#include "export/building.hpp"
#include "language/script.hpp"
#include "lessons/library.hpp"

#include <fmt/core.h>

namespace bufscope::test {
namespace {

Op op_of_line(const std::string& line) {
    return parse_command(line).value();
}

TEST(KernelWords, AreReadOnce) {
    const Op kernel = op_of_line(R"(kernel k k.cl k options="-DA='1 + 2'  -I inc" language=CUDA)");
    EXPECT_EQ(kernel.as<op::Kernel>()->options.arguments, (std::vector<std::string>{"-DA=1 + 2", "-I", "inc"}));
    EXPECT_EQ(kernel.as<op::Kernel>()->options.language, Language::cuda);

    const Op simulate =
        op_of_line("simulate k a[1:] local:4KiB sampler:repeat,linear global=8 groups=all constant=n::m:b[1,2],c:d");
    const op::Launch& launch = simulate.as<op::Simulate>()->launch;
    EXPECT_EQ(launch.arguments.at(1).local_bytes, 4096U);
    const Sampler sampler = launch.arguments.at(2).sampler;
    EXPECT_TRUE(sampler.linear && sampler.normalized && sampler.addressing == Sampler::Addressing::repeat);
    EXPECT_EQ(launch.constants.at(0).variable + " " + launch.constants.at(0).range.text, "n::m b[1,2]");
    EXPECT_EQ(std::ranges::count(simulate.effects.mentions, Use::reads, &Effects::Mention::use), 3);
    EXPECT_FALSE(simulate.effects.changes_worker);
}

TEST(KernelWords, ThatAreWrongAreRefused) {
    for (const char* line :
         {"launch k 1x global=1", "launch k 1,,2 global=1", "launch k bytes:123 global=1",
          "launch k local:big global=1", "launch k sampler:cubic global=1", "launch k sampler:linear,nearest global=1",
          "launch k global=1 constant=a", "launch k global=1 repeat=0", "launch k global=1 repeat=10001",
          "simulate k global=1 warp=65", "simulate k global=1 groups=0", "simulate k global=1 groups=2 group=1"}) {
        EXPECT_TRUE(op_of_line(line).mistake) << line;
    }
    EXPECT_EQ(code_of([] { parse_command("simulate k global=1 event=e"); }), "syntax");
}

class KernelIncludes : public testing::Test {
protected:
    std::string expanded(const std::string& source, const std::string& options = "") const {
        folder.write("k.cl", source);
        return commands_in("kernel k k.cl k " + options, folder.path).at(0).option("source").value();
    }

    Folder folder;
};

TEST_F(KernelIncludes, AreFoundBesideTheirFileAndThenInTheFolders) {
    std::filesystem::create_directory(folder.path / "inc");
    folder.write("a.h", "beside");
    folder.write("inc/a.h", "in_folder");
    folder.write("inc/b.h", "#include \"a.h\"\n");
    EXPECT_EQ(expanded("x\n# include \"a.h\" // why\ny", "options=-Iinc"),
              "#line 1 \"kernel\"\nx\n\n#line 1 \"a.h\"\nbeside\n\n#line 3 \"kernel\"\ny");
    EXPECT_NE(expanded("#include <b.h>", "options='-I inc'").find("in_folder"), std::string::npos);
    for (const char* left :
         {"/*\n#include \"a.h\"\n*/", "#include <a.h>", "#include \"none.h\"", "// \\\n#include \"a.h\""}) {
        EXPECT_EQ(expanded(left), left);
    }
}

TEST_F(KernelIncludes, EndEvenInACircle) {
    folder.write("once.h", "#pragma once\n#include \"once.h\"\nbody\n");
    const std::string once = expanded("#include \"once.h\"\n#include \"./once.h\"");
    EXPECT_EQ(once.find("body"), once.rfind("body"));
    EXPECT_EQ(once.find("#error"), std::string::npos);
    EXPECT_EQ(expanded(once), once);
    folder.write("self.h", "#include \"self.h\"\n");
    EXPECT_NE(expanded("#include \"self.h\"").find("#error \"self.h includes itself"), std::string::npos);
    for (int i = 0; i < 30; ++i) {
        folder.write(fmt::format("{}.h", i), fmt::format("#include \"{0}.h\"\n#include \"{0}.h\"\n", i + 1));
    }
    EXPECT_EQ(code_of([&] { expanded("#include \"0.h\""); }), "too-large");
}

TEST_F(KernelIncludes, OfALessonStayInItsFolder) {
    std::filesystem::create_directory(folder.path / "course");
    const std::string outside = folder.write("outside.h", "").string();
    folder.write("course/own.h", "");
    std::filesystem::create_symlink(outside, folder.path / "course/link.h");
    const auto outcome = [&](const std::string& head, const std::string& options = "-DA=1") {
        const std::string text =
            fmt::format("<!-- bufscope lesson 1 -->\n# T\n\nA.\n\n## S\n\n```opencl\n{}\nkernel void k() {{}}\n```\n\n"
                        "```bufscope\nkernel k lesson k options=\"{}\"\n```\n\n### Explain\n\nB.\n",
                        head, options);
        return code_of([&] { lessons::read_lesson(folder.write("course/l.md", text)); });
    };
    EXPECT_EQ(outcome("#include \"own.h\""), "none");
    for (const std::string& head :
         std::vector<std::string>{"#include \"../outside.h\"", "#include \"" + outside + "\"",
                                  "#include <" + outside + ">", "#include \"link.h\"", "#define F \"x\"\n#include F",
                                  "%:include <x>", "#/**/inc\\\nlude <x>", "#import <x>"}) {
        EXPECT_EQ(outcome(head), "bad-file") << head;
    }
    EXPECT_EQ(outcome("#include <outside.h>", "-I .."), "bad-file");
    for (const char* options : {"-include x.h", "--pre-include=x.h", "-I/usr", "@file", "'-DA -include x.h'"}) {
        EXPECT_EQ(outcome("", options), "bad-file") << options;
    }
}

} // namespace
} // namespace bufscope::test
