#pragma once

#include "inspector/buffer/buffer_page.hpp"
#include "session/properties/properties_panel.hpp"

#include <QPointer>

namespace bufscope::ui {

/// The bytes at a buffer's cursor, read as each type.
class CursorPanel : public SheetView {
    Q_OBJECT
public:
    explicit CursorPanel(const BufferSource& source);

    /// Null when no buffer is in front.
    void follow(BufferPage* page);

private:
    void refresh();

    const BufferSource& source_;
    QPointer<BufferPage> page_;
    std::array<QMetaObject::Connection, 2> connections_;
    /// Laying out the sheet takes longer than painting the view, so it waits until that is done.
    Throttle soon_{this, 25, &CursorPanel::refresh};
};

} // namespace bufscope::ui
