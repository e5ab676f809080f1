#pragma once

#include "common/theme.hpp"
#include "tools/memtest/record_view.hpp"

#include <QWidget>

namespace bufscope::ui {

/// A memory test's errors, sorted into cells. Its title line describes the cell under the mouse, or the one that the
/// arrow keys have reached. A click or Return asks for that cell's records.
class ErrorPicture : public QWidget {
    Q_OBJECT
public:
    virtual int cells() const = 0;
    virtual std::uint64_t errors_in(int cell) const = 0;
    virtual QRectF rect_of(int cell) const = 0;
    virtual QString describe(int cell) const = 0;

    QSize minimumSizeHint() const override;

signals:
    void records_requested(const bufscope::ui::RecordFilter& filter);

protected:
    ErrorPicture(const MemtestUpdate& result, const QString& title);

    virtual RecordFilter filter_of(int cell) const = 0;
    /// Follows the title while no cell is pointed at.
    virtual QString key_text() const = 0;
    virtual void paint(QPainter& painter, const Colours& colours) const = 0;

    /// Below the title.
    QRectF room() const;
    QFont label_font() const { return scaled_font(font(), 0.85); }

    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

    const MemtestUpdate& result_;

private:
    int cell_at(QPointF position) const;
    void point_at(int cell);
    void step(int direction);
    bool has_errors(int cell) const { return cell >= 0 && cell < cells() && errors_in(cell) != 0; }

    int pointed_ = -1;
};

} // namespace bufscope::ui
