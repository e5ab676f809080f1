#pragma once

#include "tools/memtest/error_picture.hpp"

namespace bufscope::ui {

/// The tested memory in rows of cells. Cells and rows hold powers of two, so that a fault of one address bit shows as a
/// pattern.
class AddressMap : public ErrorPicture {
public:
    explicit AddressMap(const MemtestUpdate& result) : ErrorPicture(result, "Address map") {}

    int cells() const override { return grid().cells; }
    std::uint64_t errors_in(int cell) const override { return errors_in(grid(), cell); }
    QRectF rect_of(int cell) const override { return grid().rect_of(cell); }
    QString describe(int cell) const override;

private:
    struct Grid {
        QRectF rect_of(int cell) const;

        int cells = 0, columns = 1;
        std::size_t regions = 1; ///< In a cell.
        QRectF first;
    };

    RecordFilter filter_of(int cell) const override;
    QString key_text() const override;
    void paint(QPainter& painter, const Colours& colours) const override;

    /// The finest whose cells are large enough to see and to hit.
    Grid grid() const;
    std::uint64_t errors_in(const Grid& grid, int cell) const;
    std::uint64_t cell_bytes() const { return grid().regions * result_.region_bytes; }
    /// Whether some test has been over all of the memory.
    bool checked() const;
};

} // namespace bufscope::ui
