#pragma once

#include "common/page.hpp"
#include "tools/lessons/model/lesson_run.hpp"

class QLabel;

namespace bufscope::ui {

class LegendList;
class ResultChart;

/// The points of a lesson's latest experiment, with the recorded ones over them if those are shown.
class LessonChart : public Page {
    Q_OBJECT
public:
    explicit LessonChart(LessonRun& run, QWidget* parent = nullptr);

    bool run() override;

private:
    void take_points();
    void draw_points();

    LessonRun& run_;
    std::vector<report::Section> sections_;
    Quantity quantity_ = Quantity::payload_rate;
    QLabel *title_, *origin_;
    ResultChart* chart_;
    LegendList* legend_;
};

} // namespace bufscope::ui
