#include "properties/cursor_panel.hpp"

#include "core/amount.hpp"
#include "session/strings.hpp"

#include <ranges>

namespace bufscope::ui {
namespace {

QString element_name(const BufferInfo& buffer, std::uint64_t offset_bytes) {
    std::vector<std::uint64_t> coordinates = buffer.layout.shape;
    std::uint64_t index = offset_bytes / buffer.type.bytes();
    for (std::uint64_t& extent : std::views::reverse(coordinates)) {
        index /= std::exchange(extent, index % extent);
    }
    return to_qt(buffer.name + '[' + format_shape(coordinates) + ']');
}

Sheet cursor_sheet(const Session& session, const Contents& contents, std::uint64_t at) {
    const BufferInfo& buffer = contents.buffer();
    Sheet sheet{element_name(buffer, at) + QString(" · byte %1 (0x%2)").arg(grouped(at), QString::number(at, 16))};
    const std::optional<int> writer = session.log().last_writer(buffer.allocation, root_byte(buffer, at));
    sheet.add("Last written",
              writer ? to_qt(session.log().entry(*writer).command.op) + QString(" in log row %1").arg(*writer + 1)
              : contents.never_written(at) ? "never"
                                           : "not by a command");
    using enum Scalar;
    for (const Scalar scalar : {u32, i32, f32, u64, i64, f64, u16, i16, f16, bf16, u8, i8, f8e4m3, f8e5m2}) {
        const Type type{scalar};
        if (const auto bytes = contents.bytes({at, at + type.bytes()}); !bytes.empty()) {
            sheet.add(to_qt(type.name()), to_qt(lane_text(buffer, scalar, bytes)));
        }
    }
    if (const auto byte = contents.bytes({at, at + 1}); !byte.empty()) {
        sheet.add("bits", QString::number(std::to_integer<int>(byte[0]), 2).rightJustified(8, '0'));
    } else {
        sheet.add(Sheet::Row::Style::paragraph, "These bytes are not on screen, or have not been read.");
    }
    return sheet;
}

} // namespace

CursorPanel::CursorPanel(const Session& session, QWidget* parent) : SheetView(parent), session_(session) {
    setAccessibleName("At the cursor");
}

void CursorPanel::follow(BufferPage* page) {
    for (const QMetaObject::Connection& connection : connections_) {
        disconnect(connection);
    }
    page_ = page;
    if (page != nullptr) {
        connections_ = {connect(&page->contents(), &Contents::changed, this, &CursorPanel::refresh),
                        connect(&page->grid(), &ByteGrid::selection_changed, this, &CursorPanel::refresh)};
    }
    refresh();
}

void CursorPanel::showEvent(QShowEvent* event) {
    SheetView::showEvent(event);
    refresh();
}

void CursorPanel::refresh() {
    if (!isVisible()) {
        return;
    }
    if (page_ && page_->grid().view().cursor < page_->contents().buffer().bytes()) {
        show_sheet(cursor_sheet(session_, page_->contents(), page_->grid().view().cursor));
    } else {
        show_sheet(
            {"No cursor", {{{}, "Click a byte of a buffer to see it as every type.", Sheet::Row::Style::paragraph}}});
    }
}

} // namespace bufscope::ui
