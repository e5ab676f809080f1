// The lessons' commands on real drivers. Their experiments run in app/lessons_test.sh.
#include "lessons/explanation.hpp"
#include "lessons/library.hpp"
#include "lessons/runner.hpp"
#include "support/support.hpp"

#include <regex>

namespace bufscope::test {
namespace {

ON_EVERY_DEVICE(Lessons);

lessons::Explanation run_lesson_step(Interpreter& interpreter, lessons::Runner& runner, std::size_t step) {
    runner.begin(step, interpreter.inventory());
    while (const std::optional<lessons::Runner::Request> request = runner.next()) {
        runner.take(request->kind == lessons::Runner::Request::Kind::preview ? interpreter.preview(request->command)
                                                                             : interpreter.run(request->command));
    }
    return explanation_of(runner.lesson(), step, runner.transcript());
}

/// Why kernels cannot be simulated here, or nothing.
std::string lack_of_simulator(Interpreter& interpreter, const std::string& device) {
    lessons::Runner runner(lessons::read_lesson(test_file("lessons/version2.md")).lesson, catalog(), device);
    const lessons::Explanation explanation = run_lesson_step(interpreter, runner, 0);
    for (const Command& command : runner.resources().cleanup(interpreter.inventory())) {
        interpreter.run(command);
    }
    return explanation.status == lessons::Explanation::Status::skipped ? explanation.reason : "";
}

/// Runs each step that has commands. Gives the choice that came true in each, or "-" for a time that was not taken.
std::string lesson_answers(Interpreter& interpreter, lessons::Runner& runner) {
    const bool timed =
        !lessons::emulates(runner.device(), runner.language()) && !lessons::is_simulator(runner.device());
    std::string answers;
    for (std::size_t i = 0; i < runner.lesson().steps.size(); ++i) {
        if (const lessons::Step& step = runner.lesson().steps[i]; !step.actions.empty()) {
            if (step.measures() && timed && !runner.device().gpu) {
                answers += '-'; // Some CPU drivers take minutes. app/lessons_test.sh times them on PoCL.
                continue;
            }
            const lessons::Explanation explanation = run_lesson_step(interpreter, runner, i);
            const bool skipped = step.measures() && !timed;
            SCOPED_TRACE(step.title + ": " + explanation.reason);
            EXPECT_EQ(explanation.status,
                      skipped ? lessons::Explanation::Status::skipped : lessons::Explanation::Status::explained);
            EXPECT_EQ(explanation.answers.size(), skipped ? 0U : 1U);
            answers += explanation.answers.empty() ? "-" : std::to_string(explanation.answers[0]);
        }
    }
    return answers;
}

/// Where every device must agree, the choice that comes true in each step that has commands. A race or a time has none.
void expect_agreed_answers(const std::string& lesson, const std::string& answers) {
    static const std::map<std::string, std::string> agreed{
        {"five-operations", "01221"}, {"bytes-and-types", "11022"}, {"new-memory", "..01"},
        {"forgotten-wait", "1.12"},   {"coalescing", "21"},         {"caches-and-managed", "0"},
        {"off-by-one", "0111"},       {"rows-and-columns", "121."}, {"structs-of-arrays", "211."},
        {"tiling", "211."},           {"bank-conflicts", "1110."},  {"constant-memory", "021."},
        {"missing-barrier", ".011"}};
    if (agreed.contains(lesson)) {
        EXPECT_TRUE(std::regex_match(answers, std::regex(agreed.at(lesson)))) << lesson << ": " << answers;
    }
}

TEST_P(Lessons, TheOtherLanguageGivesTheSameAnswers) {
    if (const std::string lack = lack_of_simulator(interpreter, device.id()); !lack.empty() || !is("host")) {
        GTEST_SKIP() << (is("host") ? lack : "the emulator is the same on every device");
    }
    lessons::LessonResources leftovers;
    for (const lessons::Lesson& lesson : lessons::builtin_lessons()) {
        if (lesson.offers_languages()) {
            lessons::Runner runner(lesson, catalog(), device.id(), leftovers, Language::opencl);
            expect_agreed_answers(lesson.name, lesson_answers(interpreter, runner));
            leftovers = runner.resources();
        }
    }
}

TEST_P(Lessons, ASimulationsFiguresKeepTheLessonsNamesAndItsErrorsAreNotes) {
    if (const std::string lack = lack_of_simulator(interpreter, device.id()); !lack.empty()) {
        GTEST_SKIP() << lack;
    }
    run("alloc a u8 2");
    lessons::Lesson lesson = lessons::read_lesson(test_file("lessons/version2.md")).lesson;
    lessons::Runner runner(lesson, catalog(), device.id(), {}, Language::cuda);
    const lessons::Explanation explanation = run_lesson_step(interpreter, runner, 0);
    EXPECT_EQ(runner.name_of("a"), "a_2");
    EXPECT_EQ(plain_text(explanation.text.at(0)), "50% is used, with 0 errors.");
    EXPECT_EQ(explanation.answers, std::vector<std::size_t>{0});

    lesson.steps[0].actions[2].command.arguments.back() = "3";
    lessons::Runner overrun(lesson, catalog(), device.id(), runner.resources());
    const lessons::Explanation found = run_lesson_step(interpreter, overrun, 0);
    EXPECT_EQ(found.status, lessons::Explanation::Status::explained);
    EXPECT_TRUE(holds_text(found.notes.at(0), "line 2: out-of-bounds"));
}

TEST_P(Lessons, OneChoiceComesTrueInEveryStep) {
    const bool can_simulate = lack_of_simulator(interpreter, device.id()).empty();
    lessons::LessonResources leftovers;
    for (const lessons::Lesson& lesson : lessons::builtin_lessons()) {
        if (thread_sanitizer && lesson.name == "forgotten-wait") {
            continue; // It races on purpose.
        }
        if (!can_simulate && (std::ranges::any_of(lesson.steps, &lessons::Step::simulates) ||
                              (is("host") && lesson.offers_languages()))) {
            continue; // The tests above are skipped with the reason.
        }
        lessons::Runner runner(lesson, catalog(), device.id(), leftovers);
        expect_agreed_answers(lesson.name, lesson_answers(interpreter, runner));
        leftovers = runner.resources();
    }
    for (const Command& command : leftovers.cleanup(interpreter.inventory())) {
        EXPECT_TRUE(interpreter.run(command).ok()) << to_text(command);
    }
    const Inventory left = interpreter.inventory();
    EXPECT_EQ(left.buffers.size() + left.queues.size() + left.events.size() + left.gates.size() + left.kernels.size(),
              0U);
}

TEST_P(Lessons, TheUsersBuffersAreLeftAlone) {
    run("alloc a u8 2\nwrite a 7 8");
    const lessons::Lesson lesson = lessons::open_lesson("five-operations").lesson;
    lessons::Runner runner(lesson, catalog(), device.id());
    EXPECT_EQ(run_lesson_step(interpreter, runner, 0).answers, std::vector<std::size_t>{0});
    EXPECT_EQ(bytes_of("a_2").size(), 32U);

    run("free a_2\nalloc a_2 u8 2\nwrite a_2 7 8");
    EXPECT_EQ(run_lesson_step(interpreter, runner, 1).reason,
              "the lesson's a_2 has been freed or replaced: start the lesson again");
    lessons::Runner again(lesson, catalog(), device.id(), runner.resources());
    EXPECT_EQ(run_lesson_step(interpreter, again, 0).answers, std::vector<std::size_t>{0});
    run("expect a 7 8\nexpect a_2 7 8\nexpect mine[0:2] 99 2");
}

TEST_P(Lessons, TheyRunOnTheirDeviceWhicheverIsInUse) {
    if (is("host")) {
        GTEST_SKIP() << "the host is the other device";
    }
    run("use host");
    for (const char* name : {"forgotten-wait", "off-by-one"}) {
        lessons::Runner runner(lessons::open_lesson(name).lesson, catalog(), device.id());
        EXPECT_EQ(run_lesson_step(interpreter, runner, 0).answers.size(), 1U) << name;
    }
    for (const BufferInfo& buffer : interpreter.inventory().buffers) {
        EXPECT_EQ(buffer.device, device.id()) << buffer.name;
    }
    EXPECT_EQ(interpreter.inventory().current_device, "host");
}

} // namespace
} // namespace bufscope::test
