#pragma once

#include "tools/lessons/model/lesson_run.hpp"

#include <QScrollArea>

class QButtonGroup;
class QLabel;
class QVBoxLayout;

namespace bufscope::ui {

/// One step from top to bottom: its text, its work, the prediction, and what came of it.
class StepView : public QScrollArea {
    Q_OBJECT
public:
    explicit StepView(LessonRun& run, QWidget* parent = nullptr);

    /// Ticks a choice, counted from 0, if the step still asks for one.
    void choose(int choice);
    /// Whether the step waits for a prediction, and its choices end below what is in view.
    bool hides_question() const;

private:
    void rebuild();
    void add_step();
    void add_work(const lessons::Runner::Plan& plan);
    void add_question(const lessons::Prompt& prompt, const std::vector<std::size_t>& answers);
    void add_outcome(const lessons::Explanation& explanation);
    void add_recording();

    void add_text(const lessons::Text& text);
    QLabel* add_markup(const QString& markup, const QColor& tint = {});
    QLabel* add_heading(const QString& text, double scale);
    void add_notes(const std::vector<std::string>& notes);

    LessonRun& run_;
    QVBoxLayout* column_ = nullptr;
    QButtonGroup* choices_ = nullptr;
    QWidget* first_unread_ = nullptr; ///< Where the part begins that the learner has not read yet.
};

} // namespace bufscope::ui
