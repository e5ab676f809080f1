#pragma once

#include "tools/capture/time_view.hpp"

namespace bufscope::ui {

/// Memory over time in stacked bands, and their sizes at the selected moment. A column of pixels shows the moment in
/// it at which the most was in use, so no peak is lost at any zoom.
class MemoryChart : public TimeView {
public:
    explicit MemoryChart(CaptureModel& model);

    struct KeyRow {
        std::optional<std::size_t> band; ///< Empty for the driver's figures.
        QString name;
        std::uint64_t bytes = 0;
    };
    /// From the top down.
    std::vector<KeyRow> key() const;

    QSize minimumSizeHint() const override { return {120, 5 * line()}; }

private:
    using Bands = profile::MemoryHistory::Bands;

    void paint(QPainter& painter, const Colours& colours) override;
    void click(QPointF position) override;
    QString tooltip(QPointF position) const override;
    void step(int along, int across) override;

    /// Below the scale.
    QRect area() const { return plot().adjusted(0, line() + 4, 0, -1); }
    double y_of(std::uint64_t bytes) const;
    Bands column_at(double x) const;
    /// What the driver last said. 0 if it has not.
    std::uint64_t driver_bytes(std::int64_t time) const;
    std::optional<std::size_t> band_at(QPointF position) const;
    QRectF key_rect(std::size_t row, std::size_t rows) const;
    void paint_bands(QPainter& painter, const Colours& colours);
    void paint_scales(QPainter& painter, const Colours& colours) const;
    void paint_marks(QPainter& painter, const Colours& colours) const;
    void paint_key(QPainter& painter, const Colours& colours) const;

    double top_bytes_ = 1; ///< As last painted.
};

} // namespace bufscope::ui
