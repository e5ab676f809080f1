// Where lessons come from: the program itself, or a file.
#pragma once

#include "lessons/lesson.hpp"
#include "lessons/observation.hpp"

namespace bufscope::lessons {

struct LessonBundle {
    Lesson lesson;
    std::optional<Transcript> recording;

    /// Whether the recording explains this step.
    bool recorded(std::size_t step) const;
    /// Whether it also has something to add to this run of it: figures, or another outcome.
    bool worth_comparing(std::size_t step, const Transcript& transcript) const;
};

/// In their order, which numbers them from 1.
const std::vector<Lesson>& builtin_lessons();

/// A built-in lesson by its name or number, or else a file. Throws `no-such-name`, or as `read_lesson` does.
LessonBundle open_lesson(const std::string& name);
/// With NAME.recorded.json, if that lies beside NAME.md. What it throws names the file and the line.
LessonBundle read_lesson(const std::filesystem::path& path);

} // namespace bufscope::lessons
