#pragma once

#include "buffer/grid_painter.hpp"

#include <QAbstractScrollArea>

namespace bufscope::ui {

/// A buffer of any size as hex and as values: scrolling, the cursor and the selection.
/// Rows are counted in 64 bits; the scroll bar, which has 31, only approximates the position.
class ByteGrid : public QAbstractScrollArea {
    Q_OBJECT
public:
    explicit ByteGrid(Contents& contents, QWidget* parent = nullptr);

    void set_type(Type type);
    void set_panes(Panes panes);
    void select(ByteSpan span);
    /// Scrolls to a byte, unless it is on screen.
    void reveal(std::uint64_t offset_bytes);
    void advance_cursor();

    const GridView& view() const { return view_; }
    ByteSpan visible_bytes() const;

signals:
    void selection_changed();
    void scrolled();
    /// `typed` starts the new text; if it is empty, the old text is to be edited.
    void edit_requested(const QString& typed);

protected:
    bool event(QEvent* event) override;
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    void arrange();
    void watch_visible();
    void scroll_to(std::uint64_t row);
    void scroll_by(std::int64_t rows);
    void follow_scroll_bar(int action);
    void move_cursor(std::uint64_t offset_bytes, bool extend);
    std::optional<std::uint64_t> key_target(const QKeyEvent& event) const;
    Pane pane_at(QPointF position) const;
    std::uint64_t byte_at(Pane pane, QPointF position) const;
    std::uint64_t page_rows() const;
    std::uint64_t last_top_row() const;
    std::uint64_t rows_per_step() const;

    Contents& contents_;
    GridView view_;
    Panes panes_ = Panes::both;
    std::uint64_t anchor_ = 0;
    int wheel_remainder_ = 0;
    bool moving_scroll_bar_ = false;
};

} // namespace bufscope::ui
