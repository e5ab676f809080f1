#pragma once

#include "session/timeline/timeline_view.hpp"

class QToolButton;

namespace bufscope::ui {

class Caption;

/// The Timeline tab: the tracks, with the marked command's times and the controls below them.
class TimelinePanel : public QWidget {
    Q_OBJECT
public:
    TimelinePanel(TimelineModel& model, QAction* enlarge, QWidget* parent = nullptr);

    TimelineView& view() const { return *view_; }
    QAction* export_action() const { return export_; }
    void mark_row(int row);

private:
    void add_actions();
    void choose_and_export();
    void refresh();

    TimelineModel& model_;
    TimelineView* view_;
    Caption* caption_;
    QToolButton *races_, *earlier_;
    QAction* export_ = nullptr;
};

} // namespace bufscope::ui
