// A transcript as a file: a report of the lesson's experiments, with the commands' results beside them.
#pragma once

#include "lessons/lesson.hpp"
#include "lessons/observation.hpp"

namespace bufscope::lessons {

/// Holds the steps that ran to their end. Of one that simulates it holds only the work, even if that was skipped.
std::string recording_text(const Lesson& lesson, const Transcript& transcript);

/// A step whose work has changed since the recording is left out, so no explanation rests on another step's figures.
/// Throws `bad-file` or `too-large`, with `name`.
Transcript parse_recording(std::string_view text, const std::string& name, const Lesson& lesson);

} // namespace bufscope::lessons
