#include "buffer/grid_painter.hpp"

#include "core/text.hpp"
#include "core/values.hpp"
#include "session/strings.hpp"

#include <QPainter>
#include <QWidget>

namespace bufscope::ui {
namespace {

constexpr int cell_alignment = Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip;

/// A float that is too long loses digits rather than its exponent, and says so.
QString fit_value(const QString& text, int width) {
    if (text.size() <= width) {
        return text;
    }
    const QString exponent = text.contains('e') ? text.mid(text.indexOf('e')) : QString();
    if (exponent.isEmpty() && !text.left(width).contains('.')) {
        return fit_value(QString::number(text.toDouble(), 'e', width), width);
    }
    return text.left(width - exponent.size() - 1) + "…" + exponent;
}

void paint_headings(QPainter& painter, const GridView& view, Pane pane) {
    const GridLayout& layout = view.layout;
    painter.drawText(view.text_rect(layout.label_start(pane), layout.label_width(pane), 0), cell_alignment,
                     pane == Pane::hex ? "offset" : "index");
    for (std::uint64_t byte = 0; byte < layout.row_bytes(); byte += layout.cell_bytes(pane)) {
        const std::uint64_t lane = byte / layout.cell_bytes(pane);
        QString heading = QString::number(byte, 16);
        if (pane == Pane::values) {
            const std::uint64_t part = lane % view.type.lanes;
            const QString suffix = view.type.complex ? (part == 0 ? ".re" : ".im") : QString(".%1").arg(part);
            const bool unbroken = layout.row_bytes() >= view.type.bytes();
            heading = !unbroken ? QString("lane +%1").arg(lane).right(layout.cell_width(pane))
                                : QString("+%1").arg(lane / view.type.lanes) + (view.type.lanes > 1 ? suffix : "");
        }
        painter.drawText(view.text_rect(layout.cell_start(pane, byte), layout.cell_width(pane), 0), cell_alignment,
                         heading);
    }
}

void paint_row_label(QPainter& painter, const GridView& view, Pane pane, std::uint64_t start) {
    const int width = view.layout.label_width(pane);
    QString label = QString::number(start, 16).rightJustified(width, '0');
    if (pane == Pane::values) {
        label = start % view.type.bytes() == 0 ? QString::number(start / view.type.bytes()) : QString();
    }
    const std::uint64_t line = start / view.layout.row_bytes() - view.top_row + 1;
    painter.drawText(view.text_rect(view.layout.label_start(pane), width, static_cast<double>(line)), cell_alignment,
                     label);
}

void paint_cell(QPainter& painter, const QWidget& grid, const Colours& colours, const Contents& contents,
                const GridView& view, Pane pane, ByteSpan span) {
    Contents::Mark mark = Contents::Mark::none;
    bool unwritten = true;
    for (std::uint64_t byte = span.start; byte < span.end; ++byte) {
        mark = std::max(mark, contents.mark(byte));
        unwritten = unwritten && contents.never_written(byte);
    }
    const QRectF cell = view.cell_rect(pane, span.start);
    const double margin = view.character.width() / 2;
    const QRectF box = cell.adjusted(-margin, 0, margin, 0).toAlignedRect();
    paint_mark(painter, box, mark, colours);
    const bool selected = span.start < view.selection.end && view.selection.start < span.end;
    if (selected) {
        painter.fillRect(box.adjusted(0, 0, 0, mark == Contents::Mark::none ? 0 : -2),
                         blend(colours.base, colours.accent, pane == view.pane ? 0.34F : 0.2F));
    }
    if (span.contains(view.cursor) && (selected || grid.hasFocus())) {
        painter.setPen(QPen(colours.accent, 1, pane == view.pane ? Qt::SolidLine : Qt::DotLine));
        painter.drawRect(box.adjusted(0, 0, -1, -1));
    }
    const QString text = cell_text(contents, view, pane, span.start);
    QFont font = grid.font();
    font.setItalic(unwritten);
    font.setBold(mark == Contents::Mark::written);
    painter.setFont(font);
    const bool faint = unwritten || text.isEmpty() || contents.outdated();
    painter.setPen(faint ? blend(colours.text, colours.base, 0.52F) : colours.text);
    painter.drawText(cell, cell_alignment, text.isEmpty() ? "--" : fit_value(text, view.layout.cell_width(pane)));
}

} // namespace

QRectF GridView::text_rect(int column, int width, double line) const {
    return {column * character.width() - scrolled_x, line * character.height(), width * character.width(),
            character.height()};
}

QRectF GridView::cell_rect(Pane in, std::uint64_t offset_bytes) const {
    const std::uint64_t line = offset_bytes / layout.row_bytes() - top_row + 1;
    return text_rect(layout.cell_start(in, offset_bytes % layout.row_bytes()), layout.cell_width(in),
                     static_cast<double>(line));
}

ByteSpan GridView::cell_span(Pane in, std::uint64_t offset_bytes) const {
    const std::uint64_t start = offset_bytes - offset_bytes % layout.cell_bytes(in);
    return {start, start + layout.cell_bytes(in)};
}

QString cell_text(const Contents& contents, const GridView& view, Pane pane, std::uint64_t offset_bytes) {
    const std::span<const std::byte> bytes = contents.bytes(view.cell_span(pane, offset_bytes));
    if (bytes.empty()) {
        return {};
    }
    return to_qt(pane == Pane::hex ? to_hex(bytes) : lane_text(contents.buffer(), view.type.scalar, bytes));
}

void paint_mark(QPainter& painter, const QRectF& cell, Contents::Mark mark, const Colours& colours) {
    if (mark == Contents::Mark::written) {
        painter.fillRect(cell, colours.changed);
        painter.setPen(Qt::NoPen);
    } else if (mark == Contents::Mark::possibly_written) {
        painter.fillRect(cell, blend(colours.base, colours.changed, 0.5F));
        painter.setPen(QPen(colours.muted, 1, Qt::DotLine));
    } else if (mark == Contents::Mark::read) {
        painter.setPen(QPen(colours.accent, 1));
    } else {
        return;
    }
    painter.drawLine(cell.bottomLeft() - QPointF(0, 2), cell.bottomRight() - QPointF(1, 2));
}

void paint_grid(QPainter& painter, const QWidget& grid, const Contents& contents, const GridView& view,
                ByteSpan visible) {
    const Colours colours(grid.palette());
    const GridLayout& layout = view.layout;
    const QColor margin_colour = blend(colours.base, colours.text, 0.04F);
    painter.fillRect(QRectF(0, 0, grid.width(), view.character.height()), margin_colour);
    for (const Pane pane : {Pane::hex, Pane::values}) {
        if (!layout.shows(pane)) {
            continue;
        }
        QRectF labels = view.text_rect(layout.label_start(pane) - 1, layout.label_width(pane) + 2, 0);
        labels.setHeight(grid.height());
        painter.fillRect(labels, margin_colour);
        painter.setFont(grid.font());
        painter.setPen(colours.muted);
        paint_headings(painter, view, pane);
        for (std::uint64_t start = visible.start; start < visible.end; start += layout.row_bytes()) {
            paint_row_label(painter, view, pane, start);
        }
        const std::uint64_t step = layout.cell_bytes(pane);
        for (std::uint64_t start = visible.start; start + step <= visible.end; start += step) {
            paint_cell(painter, grid, colours, contents, view, pane, {start, start + step});
        }
    }
}

} // namespace bufscope::ui
