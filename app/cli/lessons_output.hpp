// A lesson for a terminal, and as JSON.
#pragma once

#include "lessons/explanation.hpp"
#include "lessons/library.hpp"
#include "lessons/runner.hpp"

namespace bufscope::cli {

void print_lesson_list(bool json);
void print_introduction(const lessons::Runner& runner);
/// The step's text, its work and its question.
void print_prompt(const lessons::Runner& runner, std::size_t step, const lessons::Runner::Plan& plan);
/// `guess` is the learner's choice.
void print_explanation(const lessons::Lesson& lesson, std::size_t step, const lessons::Transcript& transcript,
                       std::optional<std::size_t> guess);
/// With the steps that have run explained, and the others only shown.
void print_lesson_json(const lessons::LessonBundle& bundle, const lessons::Transcript& transcript);

} // namespace bufscope::cli
