// A file of each version still reads. Those of reports and lessons are tested with their formats.
#include "files/fixtures.hpp"
#include "language/script.hpp"
#include "lessons/explanation.hpp"
#include "lessons/library.hpp"
#include "lessons/recording.hpp"
#include "report/json.hpp"
#include "support/support.hpp"

namespace bufscope::test {
namespace {

std::string kept_file(std::string_view pattern, int version) {
    return files::read_start(test_file(fmt::format(fmt::runtime(pattern), version)), 1 << 20);
}

TEST(Versions, AScriptOfEachStillRuns) {
    for (int version = 1; version <= script_version; ++version) {
        std::istringstream input(kept_file("formats/script{}.bufscope", version));
        ScriptReader reader(input);
        Interpreter interpreter("host");
        while (const std::optional<Command> command = reader.next()) {
            const Result result = interpreter.run(*command);
            ASSERT_TRUE(result.ok()) << reader.line() << ": " << result.error->message;
        }
        EXPECT_FALSE(interpreter.inventory().buffers.empty());
    }
}

TEST(Versions, AReportAndARecordingOfEachStillRead) {
    const lessons::Lesson lesson = lessons::parse_lesson(kept_file("lessons/version{}.md", 1));
    for (int format = 1; format <= report::json_format; ++format) {
        EXPECT_FALSE(report::parse_report(kept_file("report/format{}.json", format), "kept").results.empty());
        const auto recording = lessons::parse_recording(kept_file("formats/recording{}.json", format), "kept", lesson);
        ASSERT_TRUE(recording.steps.at(0));
        const lessons::Explanation explanation = lessons::explanation_of(lesson, 0, recording);
        EXPECT_EQ(explanation.answers, std::vector<std::size_t>{1});
        EXPECT_EQ(lessons::plain_text(explanation.text.at(0)), "a holds 1 2 0 0.");
    }
}

TEST(Versions, ALessonOfEachStillReads) {
    for (int version = 1; version <= lessons::lesson_version; ++version) {
        EXPECT_FALSE(lessons::parse_lesson(kept_file("lessons/version{}.md", version)).steps.empty());
    }
}

} // namespace
} // namespace bufscope::test
