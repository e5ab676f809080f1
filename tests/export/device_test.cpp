// Exported programs, run on each real driver beside Bufscope itself.
#include "apis/calls.hpp"
#include "export/building.hpp"
#include "lessons/library.hpp"

#include <regex>

namespace bufscope::test {
namespace {

class Exported : public OnDevice {
protected:
    ProgramTarget target() const { return is("cuda") ? ProgramTarget::cuda : ProgramTarget::opencl; }
    Ran ran(const BuiltProgram& built, const std::string& prefix = "") const {
        return built.run(is("cuda") ? device.id().substr(5) : device.info().name, prefix);
    }
    Ran ran(const std::string& script, bool reproducer = false) const {
        return ran(BuiltProgram(commands_in(script), {.target = target(), .reproducer = reproducer}));
    }
    /// These have every feature that the scripts use.
    bool is_main_driver() const { return is("cuda") || is_pocl() || device.info().platform == "NVIDIA CUDA"; }
    bool is_pocl() const { return device.info().platform == "Portable Computing Language"; }

    void SetUp() override {
        if (is("host") || (is("cuda") && !has_cuda_toolkit())) {
            GTEST_SKIP() << "it needs a driver, and for CUDA the toolkit";
        }
    }
};
INSTANTIATE_TEST_SUITE_P(Devices, Exported, testing::ValuesIn(device_ids()), device_test_name);

/// The calls that do a script's work, without those that ask, build and release.
std::vector<std::string> working_calls(const std::string& text) {
    static const std::regex call(R"(\b(clEnqueue\w+|clCreate(Buffer|SubBuffer|UserEvent)|clSetUser\w+|clSetKernelArg|)"
                                 R"(clFinish|clFlush|clWait\w+|cuMem(cpy|set)\w+|cuStream(Sync|WaitEvent)\w*|)"
                                 R"(cuEventSynchronize)\()");
    std::vector<std::string> names;
    bool follows_a_refusal = false;
    for (const std::string& line : split(text, '\n')) {
        if (std::smatch found; !follows_a_refusal && std::regex_search(line, found, call)) {
            names.push_back(found[1]);
        }
        follows_a_refusal = trim(line).starts_with("if (status ==");
    }
    return names;
}

TEST_P(Exported, ReadsWhatBufscopeReads) {
    if (!is_main_driver()) {
        GTEST_SKIP() << "one driver of each kind stands for all";
    }
    Reference reference(device.id());
    for (const char* name : {"memory", "names", "kinds", "rules", "kernels", "ordering", "strides", "expectations"}) {
        reference.add(export_script(name, target()));
    }
    reference.expect_same_reads(ran(BuiltProgram(reference.commands, {.target = target()})));
}

TEST_P(Exported, ImagesReadWhatBufscopeReads) {
    if (!is_main_driver() || !has(Kind::image)) {
        GTEST_SKIP() << "one driver of each kind stands for all, and it needs images";
    }
    for (const char* name : {"images", "image-calls"}) {
        Reference reference(device.id());
        reference.add(export_script(name, target()));
        const BuiltProgram built(reference.commands, {.target = target()});
        reference.expect_same_reads(ran(built));
        built.compile_as_cpp();
    }
}

TEST_P(Exported, ARandomScriptReadsWhatTheHostReads) {
    if (device.info().platform == "Clover") {
        GTEST_SKIP() << "the program needs OpenCL 1.2";
    }
    // One seed, unless --gtest_shuffle asks for others.
    Reference reference("host");
    reference.add(random_commands(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle), 600));
    reference.expect_same_reads(ran(BuiltProgram(reference.commands, {.target = target()})));
}

TEST_P(Exported, EveryKindOfMemoryHasACounterpart) {
    if (!is_main_driver()) {
        GTEST_SKIP() << "one driver of each kind stands for all";
    }
    const BuiltProgram built(export_script("other-kinds"), {.target = target()});
    const Ran result = ran(built);
    EXPECT_EQ(result.status, 0) << result.output << result.errors;
    built.compile_as_cpp();
}

TEST_P(Exported, ExpectationsSetTheExitStatus) {
    const std::string start = "alloc a f32 3\nwrite a 1 nan -0\n";
    EXPECT_EQ(ran(start + "expect a 1 nan 0").status, 0);
    const Ran wrong = ran(start + "expect a 1 2 0");
    EXPECT_EQ(wrong.status, 1);
    EXPECT_EQ(wrong.output, "FAIL: line 3: a: value 1 is nan, not 2\n");
}

TEST_P(Exported, AMoveToTheSameDeviceKeepsItsViews) {
    const std::string spelling = device.info().backend;
    EXPECT_EQ(ran(fmt::format("use {}\nalloc a u8 2\nview v a u8\nwrite a 1 2\nmove a {}\nwrite a 7 8\nexpect v 7 8",
                              spelling, device.id()))
                  .status,
              0);
}

TEST_P(Exported, AReproducerRunsOnGeneratedValuesOrOnRequestOnTheRealOnes) {
    const Folder folder;
    folder.write("secret.npy", npy("'<i4'", "2,", packed("i32", "424242 7")));
    const auto reproducer = [&](const std::string& more, bool include_data) {
        return BuiltProgram(commands_in("load a secret.npy\nclone b a\n" + more, folder.path),
                            {.target = target(), .reproducer = true, .include_data = include_data});
    };
    const BuiltProgram generated = reproducer("expect b from=a\nread b\nsave b out.npy", false);
    const BuiltProgram real = reproducer("expect b 424242 8", true);
    std::filesystem::remove(folder.path / "secret.npy");
    const Ran passed = ran(generated);
    EXPECT_EQ(passed.status, 0) << passed.output << passed.errors;
    EXPECT_EQ(passed.output.find("424242"), std::string::npos);
    EXPECT_FALSE(std::filesystem::exists(folder.path / "out.npy"));
    EXPECT_EQ(ran(real).output, "FAIL: line 3: b: value 1 is 7, not 8\n");
}

TEST_P(Exported, AFailedCallAndAnOverrunEndTheProgram) {
    if (!is_main_driver()) {
        GTEST_SKIP() << "one driver of each kind stands for all";
    }
    const Ran refused = ran("unchecked alloc a u8 0");
    EXPECT_EQ(refused.status, 2);
    EXPECT_NE(refused.errors.find(is("cuda") ? "CUDA_ERROR_INVALID_VALUE" : "CL_INVALID_BUFFER_SIZE"),
              std::string::npos)
        << refused.errors;
    Commands overrun = {export_script("kernels", target()).front()};
    std::ranges::copy(commands_in("alloc b i32 10 guard=64B\nlaunch square b i32:10 global=16"),
                      std::back_inserter(overrun));
    const Ran caught = ran(BuiltProgram(overrun, {.target = target()}));
    EXPECT_EQ(caught.status, 1);
    EXPECT_NE(caught.output.find("behind b, 4 guard bytes have changed"), std::string::npos) << caught.output;
}

TEST_P(Exported, TheExamplesAndTheLessonsRun) {
    if (!is_main_driver()) {
        GTEST_SKIP() << "one driver of each kind stands for all";
    }
    // As one program, which spares the time of many.
    Commands all;
    std::set<std::string> names;
    const auto add = [&](const Command& command) {
        all.push_back(command);
        if (std::set<std::string>{"alloc", "view", "sub", "clone", "queue"}.contains(command.op)) {
            names.insert(command.arguments[0]);
        } else if (command.op == "free") {
            names.erase(command.arguments[0]);
        }
    };
    const auto free_all = [&] {
        for (const std::string& name : std::exchange(names, {})) {
            all.push_back({"free", {name}});
        }
    };
    for (const auto& file : std::filesystem::directory_iterator(test_file("../resources/examples"))) {
        std::ostringstream text;
        text << std::ifstream(file.path()).rdbuf();
        std::ranges::for_each(commands_in(text.str()), add);
        free_all();
    }
    for (const lessons::Lesson& lesson : lessons::builtin_lessons()) {
        for (const lessons::Step& step : lesson.steps) {
            for (lessons::Action action : step.actions) {
                if (action.command.op == "kernel") {
                    action.command.set_option("source", is("cuda") ? step.cuda : step.opencl);
                }
                action.command.expects_race = true; // A lesson shows its races, and does not fail on them.
                if (!action.may_fail) {
                    add(action.command);
                }
            }
        }
        free_all();
    }
    const Ran result = ran(BuiltProgram(all, {.target = target()}));
    EXPECT_EQ(result.status, 0) << result.output << result.errors;
    EXPECT_GT(std::ranges::count(result.output, '='), 12);
}

TEST_P(Exported, AReproducerMakesTheWorkersCalls) {
    if (!is_pocl() && !is("cuda")) {
        GTEST_SKIP() << "the scripts need a driver that has all of these calls, and gets them right";
    }
    for (const std::string name : {"driver-calls", "opencl-calls"}) {
        if (is("cuda") && name != "driver-calls") {
            continue;
        }
        const Commands commands = export_script(name);
        Interpreter fresh(device.id());
        std::string traced;
        for (const Command& command : commands) {
            const Result result = fresh.run(command);
            ASSERT_TRUE(result.ok()) << to_text(command) << ": " << result.error->message;
            traced += join(call_lines(result.calls), "\n") + "\n";
        }
        const BuiltProgram built(commands, {.target = target(), .reproducer = true});
        const std::string& source = built.program.source;
        EXPECT_EQ(working_calls(source.substr(source.find("int main"))), working_calls(traced));
        const Ran result = ran(built);
        EXPECT_EQ(result.status, 0) << result.output;
        EXPECT_TRUE(result.output.ends_with("PASS\n"));
    }
}

TEST_P(Exported, AReproducerFailsOnlyOnTheFault) {
    EXPECT_EQ(ran("unchecked alloc a u8 8\nexpect-error driver unchecked read a", true).status, 1);
    if (is("opencl")) {
        const BuiltProgram future(commands_in("unchecked alloc a u8 0"), {.reproducer = true, .opencl_version = 990});
        const Ran skipped = ran(future);
        EXPECT_EQ(skipped.status, 2);
        EXPECT_EQ(skipped.output, "SKIP: this device lacks OpenCL 9.9\n");
    }
}

TEST_P(Exported, AReproducerShowsAnInjectedFaultAndAHang) {
    const std::filesystem::path layer =
        std::filesystem::read_symlink("/proc/self/exe").parent_path() / "libfault_layer.so";
    if (!is_pocl() || !std::filesystem::exists(layer)) {
        GTEST_SKIP() << "faults are injected into PoCL";
    }
    const auto with = [&](const char* fault) {
        return fmt::format("OPENCL_LAYERS='{}' BUFSCOPE_FAULT={}", layer.string(), fault);
    };
    const BuiltProgram fill(commands_in("unchecked alloc a u8 20\nunchecked write a[19:] 0\nunchecked fill a 7\n"
                                        "unchecked expect a[19] 7"),
                            {.reproducer = true});
    EXPECT_EQ(ran(fill).status, 0);
    EXPECT_EQ(ran(fill, with("short-fill")).output, "FAIL: line 4: a[19]: value 0 is 0, not 7\n");
    const Ran late =
        ran(BuiltProgram(commands_in("alloc a u8 1\npause 10000"), {.reproducer = true, .alarm_seconds = 1}));
    EXPECT_EQ(late.status, 1);
    EXPECT_EQ(late.output, "FAIL: the driver hangs\n");
}

TEST_P(Exported, TheLibrarysProgramReadsWhatBufscopeReads) {
    if (!is_main_driver() || !has_library_compiler()) {
        GTEST_SKIP() << "it takes seconds to build, so one driver of each kind stands for all";
    }
    Reference reference(device.id());
    for (const char* name : {"memory", "names", "kinds", "rules", "kernels", "ordering", "strides", "expectations"}) {
        reference.add(export_script(name, target()));
    }
    // Only the library can check the refusal. A clone keeps its kind of memory only where the device has that kind.
    reference.add(commands_in("expect-error out-of-memory alloc huge u8 1000000GiB\nalloc locked u8 4 on=host "
                              "kind=locked\nfill locked 3\nclone moved locked on=default\nread moved"));
    if (has(Kind::alloc_host_ptr) || has(Kind::mapped)) {
        reference.add(
            commands_in(fmt::format("alloc a u8 4 kind={}\nfill a 5\nclone b a on=host\nclone c b on=default\nread c",
                                    is("cuda") ? "mapped" : "alloc-host-ptr")));
    }
    const BuiltProgram built(reference.commands, {.target = ProgramTarget::cpp});
    reference.expect_same_reads(built.run("", "BUFSCOPE_DEVICE=" + device.id()));
}

TEST_P(Exported, ALibraryProgramWithImagesReadsWhatBufscopeReads) {
    if (!is_main_driver() || !has(Kind::image) || !has_library_compiler()) {
        GTEST_SKIP() << "one driver of each kind stands for all, and it needs images";
    }
    Reference reference(device.id());
    reference.add(export_script("images", target()));
    const BuiltProgram built(reference.commands, {.target = ProgramTarget::cpp});
    reference.expect_same_reads(built.run("", "BUFSCOPE_DEVICE=" + device.id()));
}

} // namespace
} // namespace bufscope::test
