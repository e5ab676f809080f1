#pragma once

#include "inspector/buffer/buffer_page.hpp"
#include "session/properties/properties_panel.hpp"

namespace bufscope::ui {

/// The bytes at a buffer's cursor, read as each type.
class CursorPanel : public SheetView {
    Q_OBJECT
public:
    explicit CursorPanel(const BufferSource& source, QWidget* parent = nullptr);

    /// Null when no buffer is in front.
    void follow(BufferPage* page);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();

    const BufferSource& source_;
    QPointer<BufferPage> page_;
    std::array<QMetaObject::Connection, 2> connections_;
    QTimer soon_;
};

} // namespace bufscope::ui
