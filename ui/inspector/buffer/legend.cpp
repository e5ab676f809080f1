#include "inspector/buffer/legend.hpp"

#include "inspector/buffer/grid_painter.hpp"

#include <QPainter>

namespace bufscope::ui {
namespace {

constexpr std::array<std::pair<const char*, Contents::Mark>, 4> legend_entries{{
    {"written", Contents::Mark::written},
    {"maybe written", Contents::Mark::possibly_written},
    {"read", Contents::Mark::read},
    {"never written", Contents::Mark::none},
}};
constexpr int legend_padding = 14;
constexpr int legend_gap = 5;

} // namespace

Legend::Legend(QWidget* parent) : QWidget(parent) {
    setFont(scaled_font(font(), 0.9));
    setAccessibleName("Key to the marks");
    setToolTip("What the last command, or the selected log row, did to the bytes.\n"
               "A kernel, a mapping or pending work may have written its range.\n"
               "Bytes that no command has written may hold anything.");
}

QSize Legend::sizeHint() const {
    int width = 0;
    for (const auto& [text, mark] : legend_entries) {
        width += fontMetrics().horizontalAdvance(text) + legend_padding + legend_gap;
    }
    return {width, fontMetrics().height() + 4};
}

void Legend::paintEvent(QPaintEvent* /*event*/) {
    const Colours colours(palette());
    QPainter painter(this);
    int left = legend_gap;
    for (const auto& [text, mark] : legend_entries) {
        const QRect box(left, 0, fontMetrics().horizontalAdvance(text) + legend_padding, height());
        paint_mark(painter, box, mark, colours);
        QFont style = font();
        style.setBold(mark == Contents::Mark::written);
        style.setItalic(mark == Contents::Mark::none);
        painter.setFont(style);
        painter.setPen(mark == Contents::Mark::none ? colours.muted : colours.text);
        painter.drawText(box, Qt::AlignCenter, text);
        left += box.width() + legend_gap;
    }
}

} // namespace bufscope::ui
