#pragma once

#include "session/kernel/simulation_picture.hpp"

#include <QWidget>

namespace bufscope::ui {

/// Shows the picture of a cursor's place, with the figures of whatever is pointed at.
class PictureView : public QWidget {
    Q_OBJECT
public:
    explicit PictureView(const SimulationCursor& cursor);

    /// Call it whenever the cursor has changed.
    void refresh();
    void show_buffer(bool buffer);
    /// A stale picture is faded under its status. For a current one, the status takes the second line.
    void set_status(const QString& status, bool stale, bool working);
    /// As SVG if the name ends so, and otherwise as PNG. `source_line` stands above it. Throws `bad-file`.
    void save(const QString& path, const QString& source_line) const;

    /// The two lines above the picture.
    QString headline() const;
    QString detail() const;

    QSize minimumSizeHint() const override { return {240, 110}; }

signals:
    void step_requested(int warps, int iterations, int accesses);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    PictureFrame frame() const { return {rect(), static_cast<double>(fontInfo().pixelSize())}; }
    /// Null if there is nothing to draw.
    std::unique_ptr<SimulationPicture> make_picture(const PictureFrame& rows) const;
    QString place_text() const;
    void paint_all(const PicturePainter& painter, const SimulationPicture* picture) const;
    void paint_export(QPaintDevice& device, double scale, const QString& source_line) const;
    void point_at(std::optional<SimulationPicture::Part> part, const QString& text);
    void zoom(int steps);

    const SimulationCursor& cursor_;
    std::unique_ptr<SimulationPicture> picture_;
    QPixmap drawn_; ///< All but what is pointed at. A buffer takes too long to draw for each move of the mouse.
    bool shows_buffer_ = false, stale_ = false, working_ = false;
    QString status_, pointed_text_;
    std::optional<SimulationPicture::Part> pointed_;
    int zoom_ = 0, wheel_ = 0;
    std::optional<std::uint64_t> centre_;
    QString zoomed_memory_;
};

} // namespace bufscope::ui
