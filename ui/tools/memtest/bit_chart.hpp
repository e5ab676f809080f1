#pragma once

#include "tools/memtest/error_picture.hpp"

namespace bufscope::ui {

/// A bar for each bit of a word: upwards where a 0 read as 1, and downwards where a 1 read as 0.
class BitChart : public ErrorPicture {
public:
    explicit BitChart(const MemtestUpdate& result) : ErrorPicture(result, "Errors by bit") {}

    int cells() const override { return 64; }
    std::uint64_t errors_in(int bit) const override { return ups(bit) + downs(bit); }
    QRectF rect_of(int bit) const override;
    QString describe(int bit) const override;

private:
    RecordFilter filter_of(int bit) const override;
    QString key_text() const override;
    void paint(QPainter& painter, const Colours& colours) const override;

    std::uint64_t ups(int bit) const { return result_.bits_up.empty() ? 0 : result_.bits_up.at(bit); }
    std::uint64_t downs(int bit) const { return result_.bits_down.empty() ? 0 : result_.bits_down.at(bit); }
    /// The count of the longest bar.
    std::uint64_t most() const;
    QRectF plot() const;
};

} // namespace bufscope::ui
