// What the pictures of a simulation share: their type, their colours and the words around them.
#pragma once

#include "common/theme.hpp"
#include "core/simulation.hpp"

#include <QPainter>

namespace bufscope::ui {

QColor grade_colour(AccessVerdict::Grade grade, const Colours& colours);

/// The rows of a picture of some size. All type and lines are measured in `unit`, which grows with the room.
struct PictureFrame {
    /// `font_pixels` is the window's type, which `unit` reaches if the height allows.
    PictureFrame(const QRectF& whole, double font_pixels);

    double unit;
    QRectF headline, detail, body, footer;
};

/// It uses only what Qt can also write as SVG, and so no clipping and no patterns.
class PicturePainter {
public:
    enum class Swatch { solid, hatched, outline, none };
    struct LegendEntry {
        Swatch swatch;
        QColor colour;
        QString text;
    };

    PicturePainter(QPainter& painter, const Colours& palette, const PictureFrame& rows);

    /// `size` is in units. Text that is too wide is first made smaller, and then cut.
    void text(const QRectF& box, const QString& words, double size, const QColor& ink,
              Qt::Alignment side = Qt::AlignLeft, bool bold = false) const;
    /// Centred and bold. It is left out if it would be too small to read.
    void label(const QRectF& box, const QString& words, const QColor& ink) const;
    double text_width(const QString& words, double size, bool bold = false) const;
    void box(const QRectF& box, const QColor& fill) const;
    void outline(const QRectF& box, const QColor& ink, double width = 0.07, Qt::PenStyle style = Qt::SolidLine) const;
    void hatch(const QRectF& box, const QColor& ink) const;
    /// The legend at the left, and `summary` at the right.
    void footer(const std::vector<LegendEntry>& legend, const QString& summary, bool stress) const;
    /// Black or white, for text on this colour.
    static QColor ink_on(const QColor& fill);

    QPainter& qt;
    const Colours& colours;
    const PictureFrame& frame;
    const double unit;

private:
    QFont font_of(double pixels, bool bold) const;
};

} // namespace bufscope::ui
