// A lesson for a terminal, and as JSON.
#pragma once

#include "lessons/course.hpp"
#include "lessons/explanation.hpp"
#include "lessons/library.hpp"

namespace bufscope::cli {

void print_lesson_list(bool json);
void print_introduction(const lessons::Course& course);
/// The step's text, its work and its question.
void print_prompt(const lessons::Course& course, std::size_t step, const lessons::Course::Plan& plan);
/// `guess` is the learner's choice.
void print_explanation(const lessons::Lesson& lesson, std::size_t step, const lessons::Transcript& transcript,
                       std::optional<std::size_t> guess);
/// With the steps that have run explained, and the others only shown.
void print_lesson_json(const lessons::Material& material, const lessons::Transcript& transcript);

} // namespace bufscope::cli
