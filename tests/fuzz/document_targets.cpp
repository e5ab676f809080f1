#include "fuzz/targets.hpp"
#include "lessons/actions.hpp"
#include "lessons/explanation.hpp"
#include "lessons/recording.hpp"
#include "report/export.hpp"
#include "report/json.hpp"

namespace bufscope::fuzz {
namespace {

/// None of this may be refused, since reading has checked all that it needs.
void show_lesson(const lessons::Lesson& lesson, const lessons::Transcript& transcript) {
    lessons::introduction_of(lesson, transcript.device);
    for (std::size_t step = 0; step < lesson.steps.size(); ++step) {
        lessons::prompt_of(lesson, step, transcript);
        if (transcript.steps[step]) {
            lessons::explanation_of(lesson, step, transcript);
        }
    }
}

const lessons::Lesson& recorded_lesson() {
    static const lessons::Lesson lesson = lessons::parse_lesson(R"(# Recorded
## Step
```bufscope
alloc a u8 4 # -> made
```
```bench
transfer series="write pinned" sizes=1KiB
```
### Explain
{device.name} took {time("write pinned", 1KiB)}, at {rate("write pinned", 1KiB)}, for {made.bytes}.
)");
    return lesson;
}

void show_report(const report::Run& run) {
    const report::Run again = report::parse_report(report::to_json(run), run.name);
    ensure(report::to_csv(std::span(&again, 1)) == report::to_csv(std::span(&run, 1)), "a report reads back");
    std::optional<report::Comparison> comparison;
    if (!run.results.empty()) {
        const report::DeviceFacts device = run.machine.device(run.results[0].device);
        accepted([&] { comparison = report::Baseline(run, device).compare(run.results); });
    }
    report::to_html(std::span(&run, 1), comparison ? &*comparison : nullptr);
}

} // namespace

bool lesson_target(std::string_view input) {
    lessons::Lesson lesson;
    if (!accepted([&] { lesson = lessons::parse_lesson(input); })) {
        return false;
    }
    lessons::Transcript transcript{.device = lessons::device_facts({.id = "host", .backend = "host"})};
    for (const lessons::Step& step : lesson.steps) {
        lessons::fingerprint_of(step);
        transcript.steps.emplace_back(lessons::Observation{});
    }
    show_lesson(lesson, transcript);
    return true;
}

bool report_target(std::string_view input) {
    if (input.find("\"steps\"") != std::string_view::npos) {
        const lessons::Lesson& lesson = recorded_lesson();
        lessons::Transcript transcript;
        if (!accepted([&] { transcript = lessons::parse_recording(input, "recording", lesson); })) {
            return false;
        }
        show_lesson(lesson, transcript);
        return transcript.steps[0].has_value();
    }
    report::Run run;
    if (!accepted([&] { run = report::parse_report(input, "report"); })) {
        return false;
    }
    show_report(run);
    return true;
}

} // namespace bufscope::fuzz
