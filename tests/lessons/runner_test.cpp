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

TEST_P(Lessons, OneChoiceComesTrueInEveryStep) {
    // Where every device must agree, the choice that comes true in each step that has commands. A race has none.
    const std::map<std::string, std::string> agreed{
        {"five-operations", "01221"}, {"bytes-and-types", "11022"}, {"forgotten-wait", "1.12"}, {"off-by-one", "0111"}};
    lessons::LessonResources leftovers;
    for (const lessons::Lesson& lesson : lessons::builtin_lessons()) {
        if (thread_sanitizer && lesson.name == "forgotten-wait") {
            continue; // It races on purpose.
        }
        lessons::Runner runner(lesson, catalog(), device.id(), leftovers);
        const bool impossible = (is("host") && (lesson.name == "coalescing" || lesson.name == "off-by-one")) ||
                                (!has(Kind::managed) && lesson.name == "caches-and-managed");
        std::string answers;
        for (std::size_t step = 0; step < lesson.steps.size(); ++step) {
            if (!lesson.steps[step].actions.empty()) {
                const lessons::Explanation explanation = run_lesson_step(interpreter, runner, step);
                SCOPED_TRACE(lesson.steps[step].title + ": " + explanation.reason);
                EXPECT_EQ(explanation.status,
                          impossible ? lessons::Explanation::Status::skipped : lessons::Explanation::Status::explained);
                ASSERT_EQ(explanation.answers.size(), impossible ? 0U : 1U);
                answers += impossible ? "" : std::to_string(explanation.answers[0]);
            }
        }
        if (agreed.contains(lesson.name) && !impossible) {
            EXPECT_TRUE(std::regex_match(answers, std::regex(agreed.at(lesson.name)))) << lesson.name << answers;
        }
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
