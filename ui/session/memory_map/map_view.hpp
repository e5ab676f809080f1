#pragma once

#include "session/memory_map/map_layout.hpp"

#include <QAbstractScrollArea>

namespace bufscope::ui {

class Throttle;

/// The host and the devices as boxes of buffers, and one command's route between them. While hidden it does nothing.
class MemoryMapView : public QAbstractScrollArea {
    Q_OBJECT
public:
    explicit MemoryMapView(const BufferSource& source, QWidget* parent = nullptr);

    /// -1 follows the latest command.
    void mark_row(int row);
    const MapScene& scene() const { return scene_; }
    const MapLayout& placed() const { return layout_; }

    QSize minimumSizeHint() const override { return {120, 3 * fontMetrics().height()}; }

signals:
    void redrawn();
    void row_chosen(int row);
    void buffer_chosen(const QString& name);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void rebuild();
    void lay_out();
    const MapChip* chip_at(QPointF point) const;

    const BufferSource& source_;
    MapSceneBuilder builder_;
    Throttle* rebuild_soon_;
    int marked_ = -1;
    MapScene scene_;
    MapLayout layout_;
};

} // namespace bufscope::ui
