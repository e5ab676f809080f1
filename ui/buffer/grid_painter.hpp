#pragma once

#include "buffer/model/contents.hpp"
#include "buffer/model/grid_layout.hpp"
#include "common/theme.hpp"

class QPainter;

namespace bufscope::ui {

/// What a grid shows at one moment.
struct GridView {
    GridLayout layout;
    Type type;
    std::uint64_t top_row = 0;
    std::uint64_t cursor = 0;
    Pane pane = Pane::values;
    ByteSpan selection;
    QSizeF character; ///< Its height is a row's.
    double scrolled_x = 0;

    QRectF text_rect(int column, int width, double line) const;
    /// The cell that holds this byte, which must not lie above the top row.
    QRectF cell_rect(Pane in, std::uint64_t offset_bytes) const;
    /// The bytes of that cell. They may reach past the buffer's end, where its size is no multiple of the lane's.
    ByteSpan cell_span(Pane in, std::uint64_t offset_bytes) const;
};

/// Empty if its bytes have not been fetched.
QString cell_text(const Contents& contents, const GridView& view, Pane pane, std::uint64_t offset_bytes);
/// Draws what lies behind a cell with this mark. Each has a line of its own as well as a colour.
void paint_mark(QPainter& painter, const QRectF& cell, Contents::Mark mark, const Colours& colours);
void paint_grid(QPainter& painter, const QWidget& grid, const Contents& contents, const GridView& view,
                ByteSpan visible);

} // namespace bufscope::ui
