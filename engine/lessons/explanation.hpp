// A lesson's words for one device: conditions decided, and figures filled in.
#pragma once

#include "lessons/lesson.hpp"
#include "lessons/observation.hpp"

namespace bufscope::lessons {

/// What is shown before a step runs. The spans of these texts hold no expressions.
struct Prompt {
    Text text, question, choices;
};

struct Explanation {
    enum class Status { explained, skipped, failed };

    Status status = Status::explained;
    std::string reason;               ///< Why it was skipped, or how it failed.
    std::vector<std::size_t> answers; ///< The choices that came true.
    Text text;
    std::vector<std::string> notes; ///< Routes that were not the driver's, and doubts about the figures.
};

Text introduction_of(const Lesson& lesson, const Facts& device);
Prompt prompt_of(const Lesson& lesson, std::size_t step, const Transcript& transcript);
/// The transcript must have the step.
Explanation explanation_of(const Lesson& lesson, std::size_t step, const Transcript& transcript);

/// Without styles. With `ticks`, code keeps its backticks. A picture gives its description.
std::string plain_text(const Block& block, bool ticks = false);
/// "NVIDIA H100 80GB HBM3 (cuda:0, driver 580.1), 2026-12-25"
std::string origin_of(const Transcript& transcript);

} // namespace bufscope::lessons
