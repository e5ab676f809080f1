#include "inspector/pictures/canvas.hpp"

#include "session/model/strings.hpp"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace bufscope::ui {

std::uint64_t scaled(std::uint64_t length, long double part, long double whole) {
    return static_cast<std::uint64_t>(static_cast<long double>(length) * std::clamp(part, 0.0L, whole) / whole);
}

Canvas::Canvas(Inspection& inspection, const QString& name) : inspection_(inspection) {
    setAccessibleName(name);
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    connect(&inspection, &Inspection::settings_changed, this, &Canvas::refresh);
    connect(&inspection, &Inspection::selection_changed, this, &Canvas::refresh);
    connect(&inspection, &Inspection::looks_changed, this, &Canvas::refresh);
}

void Canvas::adopt(LiveQuery& live_query) {
    live_queries_.push_back(&live_query);
    live_query.set_active(shown_);
    connect(&live_query, &LiveQuery::answered, this, &Canvas::refresh);
    connect(&live_query, &QObject::destroyed, this, [this, &live_query] { std::erase(live_queries_, &live_query); });
}

void Canvas::refresh() {
    if (shown_) {
        ask();
        update();
    }
}

bool Canvas::event(QEvent* event) {
    const QEvent::Type type = event->type();
    if (type == QEvent::Show || type == QEvent::Hide) {
        shown_ = type == QEvent::Show;
        inspection_.contents().watch(this, {});
        if (Reference* reference = inspection_.reference()) {
            reference->watch(this, {});
        }
        refresh();
        for (LiveQuery* live_query : live_queries_) {
            live_query->set_active(shown_);
        }
    } else if (type == QEvent::Resize) {
        refresh();
    } else if (type == QEvent::FocusIn || type == QEvent::FocusOut) {
        update();
    } else if (type == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), plain_tooltip(tooltip(help->pos())), this);
        return true;
    }
    return QWidget::event(event);
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
    const Colours colours(palette());
    QPainter painter(this);
    painter.fillRect(rect(), colours.base);
    painter.save();
    paint(painter, colours);
    painter.restore();
    const auto old = [](const LiveQuery* live_query) {
        return live_query->wanted() && live_query->outdated() && live_query->has_answer();
    };
    if (std::ranges::any_of(live_queries_, old) || inspection_.contents().outdated()) {
        QColor veil = colours.base;
        veil.setAlpha(130);
        painter.fillRect(rect(), veil);
    }
    if (hasFocus()) {
        painter.setPen(QPen(colours.muted, 1, Qt::DotLine));
        painter.drawRect(rect().adjusted(0, 0, -1, -1));
    }
}

void Canvas::paint_message(QPainter& painter, const QRectF& room, const QString& text) const {
    painter.setPen(Colours(palette()).muted);
    painter.drawText(room.adjusted(20, 0, -20, 0), Qt::AlignCenter | Qt::TextWordWrap, text);
}

void Canvas::paint_absence(QPainter& painter, const QRectF& room, const LiveQuery& live_query) const {
    paint_message(painter, room,
                  !live_query.reason().empty()      ? to_qt(live_query.reason())
                  : inspection_.frame().count == 0  ? "The buffer has no whole element of this type."
                  : inspection_.contents().frozen() ? "Frozen. F5 reads once."
                                                    : "Reading…");
}

void Canvas::paint_unwritten(QPainter& painter, const QRect& room, ByteSpan span, Qt::Orientation along) const {
    const Contents& contents = inspection_.contents();
    const Colours colours(palette());
    const bool upright = along == Qt::Vertical;
    const int length = upright ? room.height() : room.width();
    for (int at = 0; at < length; ++at) {
        const std::uint64_t start = span.start + scaled(span.size(), at, length);
        const std::uint64_t end = span.start + scaled(span.size(), at + 1, length);
        if (start < span.end && contents.never_written({start, std::max(end, start + 1)})) {
            const QRect line = upright ? QRect(room.left(), room.top() + at, room.width(), 1)
                                       : QRect(room.left() + at, room.top(), 1, room.height());
            painter.fillRect(line, unwritten_brush(colours));
        }
    }
}

} // namespace bufscope::ui
