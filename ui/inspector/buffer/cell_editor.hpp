#pragma once

#include "inspector/buffer/byte_grid.hpp"

#include <QLineEdit>

namespace bufscope::ui {

/// The box that opens over the grid's cursor. Return writes, as does a byte's second hex digit; Esc leaves.
class CellEditor : public QLineEdit {
    Q_OBJECT
public:
    CellEditor(ByteGrid& grid, const Inspection& inspection);

signals:
    /// The bytes are in the device's order.
    void entered(std::uint64_t offset_bytes, const std::vector<std::byte>& bytes);
    /// Empty when the mistake is gone.
    void mistaken(const QString& message);

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void open(const QString& typed);
    void commit();
    void leave();
    std::vector<std::byte> parse() const;

    ByteGrid& grid_;
    const Inspection& inspection_;
};

} // namespace bufscope::ui
