#pragma once

#include "inspector/pictures/canvas.hpp"

namespace bufscope::ui {

/// A buffer's elements as they lie in their allocation: among the padding and the guards that the other views skip.
class LayoutView : public Canvas {
    Q_OBJECT
public:
    explicit LayoutView(Inspection& inspection);

    /// Whether the buffer has an allocation to itself, with padding or guards.
    static bool suits(const BufferInfo& buffer);

protected:
    void ask() override;
    void paint(QPainter& painter, const Colours& colours) override;

private:
    /// Which of the elements there is room for. A flat buffer is wrapped into rows.
    struct Grid {
        std::uint64_t width = 1, rows = 1;
        std::uint64_t columns = 1;  ///< The first of each row that are shown.
        std::uint64_t top_rows = 0; ///< Those that are shown above the last.
        double line = 1, margin = 0, cell = 1;
    };

    Grid grid() const;
    QString description() const;
    void paint_row(QPainter& painter, const Colours& colours, const Grid& grid, std::uint64_t row, double top) const;
    void paint_guard(QPainter& painter, const Colours& colours, QRectF room, bool back) const;

    std::optional<GuardDamage> damage_; ///< By the latest command that wrote the buffer.
};

} // namespace bufscope::ui
