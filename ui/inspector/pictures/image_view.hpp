#pragma once

#include "inspector/pictures/canvas.hpp"
#include "inspector/pictures/model/raster.hpp"

#include <QPointer>

namespace bufscope::ui {

/// The slice that holds the cursor, as a heat map or in colour. During a comparison the reference stands beside it.
class ImageView : public Canvas {
    Q_OBJECT
public:
    explicit ImageView(Inspection& inspection);

    ByteSpan visible_bytes() const override;
    const Raster& raster() const { return raster_; }
    std::uint64_t slice() const { return raster_.slice_of(inspection_.cursor()); }
    /// The values at the ends of the colour bar, once they are known.
    std::optional<Scale> range() const;
    /// What it shows is about the present memory, at the present zoom.
    bool current() const;
    bool shows_numbers() const;
    /// Where a pixel's top left corner is drawn. Side 1 is the reference's.
    QPointF point_of(double x, double y, int side = 0) const;

protected:
    void ask() override;
    void paint(QPainter& painter, const Colours& colours) override;
    QString tooltip(QPointF position) const override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void follow_settings();
    void move_cursor(std::uint64_t index, bool extend);
    bool in_colour() const { return inspection_.settings().colouring >= Colouring::rgb; }
    int sides() const { return beside_ ? 2 : 1; }
    QRectF room(int side = 0) const;
    double fitting_zoom() const;
    /// Screen pixels for each of the picture's. They differ only where the picture would be too thin to see.
    QSizeF zoom() const;
    QPointF centre() const;
    Region region() const;
    QRectF screen_rect(Region part, int side) const;
    ByteSpan side_bytes(std::uint64_t index, int side) const;

    // In image_view_input.cpp.
    QPointF pixel_at(QPointF position) const;
    std::optional<std::uint64_t> index_at(QPointF position) const;
    void look_at(QPointF centre, double zoom);
    void zoom_about(QPointF pixel, double factor);
    void reveal(std::uint64_t offset_bytes);

    // In image_view_paint.cpp.
    void paint_piece(QPainter& painter, const Colours& colours, const Picture& picture, const LiveQuery& piece,
                     int side) const;
    void paint_unwritten_pixels(QPainter& painter, const Colours& colours, int side) const;
    void paint_numbers(QPainter& painter, const Colours& colours, int side) const;
    void paint_selection(QPainter& painter, const Colours& colours, int side) const;
    void paint_colour_bar(QPainter& painter, const Colours& colours) const;

    Raster raster_;
    LiveQuery extremes_;
    Picture picture_;
    std::unique_ptr<Picture> beside_;
    QPointer<Contents> beside_contents_;
    QPointF pressed_, pressed_centre_;
    bool dragged_ = false;
};

} // namespace bufscope::ui
