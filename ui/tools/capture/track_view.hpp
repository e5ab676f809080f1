#pragma once

#include "tools/capture/time_view.hpp"

namespace bufscope::ui {

/// A capture's timeline: a track for each host thread and each queue of each process.
class TrackView : public TimeView {
public:
    explicit TrackView(CaptureModel& model);

    /// The middle of a track, which must be in the view.
    int y_of(std::size_t process, profile::Index track) const;

    QSize minimumSizeHint() const override { return {120, 2 * row_height()}; }

protected:
    void resizeEvent(QResizeEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Row {
        std::size_t process = 0;
        profile::Index track = 0;

        friend bool operator==(const Row&, const Row&) = default;
    };

    void paint(QPainter& painter, const Colours& colours) override;
    void click(QPointF position) override;
    QString tooltip(QPointF position) const override;
    void step(int along, int across) override;

    int row_height() const { return line() + 6; }
    void list_rows();
    void follow_selection();
    const profile::Process& process_of(const Row& row) const { return model_.profile().processes()[row.process]; }
    const profile::Track& track_of(const Row& row) const { return process_of(row).tracks[row.track]; }
    QString name_of(const Row& row) const;
    std::optional<std::size_t> row_at(double y) const;
    std::optional<profile::Index> call_at(const Row& row, double x) const;
    /// Where a call of the row's process lies on it, if it does.
    std::optional<profile::Track::Span> span_on(const Row& row, profile::Index call) const;
    void choose(std::size_t row, profile::Index call);
    void zoom_to_selected();
    void paint_track(QPainter& painter, const Colours& colours, const Row& row, const QRect& room) const;
    void paint_marks(QPainter& painter, const Colours& colours, const Row& row, const QRect& room) const;

    std::vector<Row> rows_;
    std::size_t current_ = 0; ///< The row that the arrow keys walk.
    std::vector<CaptureModel::Place> errors_;
};

} // namespace bufscope::ui
