#include "session/kernel/picture_painter.hpp"

#include <QApplication>
#include <QPainterPath>

namespace bufscope::ui {

QColor grade_colour(AccessVerdict::Grade grade, const Colours& colours) {
    return std::array{colours.bookmark, colours.infinity, colours.error}.at(static_cast<std::size_t>(grade));
}

PictureFrame::PictureFrame(const QRectF& whole, double font_pixels)
    : unit(std::max(
          {std::min(whole.width() / 46, whole.height() / 17), std::min(font_pixels, whole.height() / 13), 1.0})) {
    const QRectF inside = whole.adjusted(0.7 * unit, 0.25 * unit, -0.7 * unit, -0.15 * unit);
    headline = {inside.topLeft(), QSizeF(inside.width(), 1.7 * unit)};
    detail = {headline.bottomLeft(), QSizeF(inside.width(), 1.2 * unit)};
    footer = {inside.left(), inside.bottom() - 1.2 * unit, inside.width(), 1.2 * unit};
    body = {detail.bottomLeft() + QPointF(0, 0.35 * unit), footer.topRight() - QPointF(0, 0.2 * unit)};
}

PicturePainter::PicturePainter(QPainter& painter, const Colours& palette, const PictureFrame& rows)
    : qt(painter), colours(palette), frame(rows), unit(rows.unit) {
    painter.setRenderHint(QPainter::Antialiasing);
}

QFont PicturePainter::font_of(double pixels, bool bold) const {
    QFont font = QApplication::font();
    font.setPixelSize(std::max(1, qFloor(pixels)));
    font.setBold(bold);
    return font;
}

double PicturePainter::text_width(const QString& words, double size, bool bold) const {
    return QFontMetricsF(font_of(size * unit, bold)).horizontalAdvance(words);
}

void PicturePainter::text(const QRectF& box, const QString& words, double size, const QColor& ink, Qt::Alignment side,
                          bool bold) const {
    const double fit = std::clamp(box.width() / std::max(text_width(words, size, bold), 1.0), 0.7, 1.0);
    const QFont font = font_of(fit < 1 ? qFloor(size * unit) * fit * 0.98 : size * unit, bold);
    qt.setFont(font);
    qt.setPen(ink);
    qt.drawText(box, static_cast<int>(side | Qt::AlignVCenter) | Qt::TextDontClip | Qt::TextSingleLine,
                QFontMetricsF(font).elidedText(words, Qt::ElideRight, box.width() + 1));
}

void PicturePainter::label(const QRectF& box, const QString& words, const QColor& ink) const {
    constexpr double smallest_pixels = 8;
    // One digit is as large as two, so that a row of numbers is even.
    const double width = text_width(words.size() < 2 ? "00" : words, 1, true);
    const double pixels = std::min({0.9 * unit, 0.85 * box.height(), 0.92 * unit * box.width() / width});
    if (pixels >= smallest_pixels) {
        qt.setFont(font_of(pixels, true));
        qt.setPen(ink);
        qt.drawText(box, Qt::AlignCenter | Qt::TextDontClip, words);
    }
}

void PicturePainter::box(const QRectF& box, const QColor& fill) const {
    const double radius = std::min({0.18 * unit, box.width() / 6, box.height() / 6});
    qt.setPen(Qt::NoPen);
    qt.setBrush(fill);
    qt.drawRoundedRect(box, radius, radius);
}

void PicturePainter::outline(const QRectF& box, const QColor& ink, double width, Qt::PenStyle style) const {
    qt.setPen(QPen(ink, std::max(1.0, width * unit), style, Qt::FlatCap, Qt::MiterJoin));
    qt.setBrush(Qt::NoBrush);
    qt.drawRect(box);
}

void PicturePainter::hatch(const QRectF& box, const QColor& ink) const {
    qt.fillRect(box, blend(colours.base, ink, 0.13F));
    const double step = 0.45 * unit;
    QPainterPath lines;
    // On each line, x + y is constant. The lines of neighbouring boxes therefore meet.
    for (int line = qCeil((box.left() + box.top()) / step); line * step < box.right() + box.bottom(); ++line) {
        const double sum = line * step;
        const double left = std::max(box.left(), sum - box.bottom()), right = std::min(box.right(), sum - box.top());
        lines.moveTo(left, sum - left);
        lines.lineTo(right, sum - right);
    }
    qt.strokePath(lines, QPen(blend(colours.base, ink, 0.7F), std::max(1.0, 0.06 * unit), Qt::SolidLine, Qt::FlatCap));
}

void PicturePainter::footer(const std::vector<LegendEntry>& legend, const QString& summary, bool stress) const {
    constexpr double size = 0.75;
    QRectF rest = frame.footer;
    const double kept = 0.72 * text_width(summary, size, stress);
    for (const auto& [swatch, colour, words] : legend) {
        const double mark = swatch == Swatch::none ? 0 : 1.1 * unit, width = mark + text_width(words, size) + unit;
        if (rest.width() - width < kept) {
            break;
        }
        const QRectF square(rest.left(), rest.center().y() - 0.4 * unit, 0.8 * unit, 0.8 * unit);
        if (swatch == Swatch::solid) {
            box(square, colour);
        } else if (swatch == Swatch::hatched) {
            hatch(square, colour);
        } else if (swatch == Swatch::outline) {
            outline(square, colour, 0.1);
        }
        text(rest.adjusted(mark, 0, 0, 0), words, size, colours.text);
        rest.setLeft(rest.left() + width);
    }
    text(rest, summary, size, stress ? colours.text : colours.muted, Qt::AlignRight, stress);
}

QColor PicturePainter::ink_on(const QColor& fill) {
    return qGray(fill.rgb()) > 140 ? QColor(QRgb{0x14171c}) : QColor(Qt::white);
}

} // namespace bufscope::ui
