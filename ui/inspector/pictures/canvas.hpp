#pragma once

#include "inspector/buffer/model/inspection.hpp"
#include "inspector/pictures/drawing.hpp"

#include <QWidget>

namespace bufscope::ui {

/// A view that is painted from the answers to queries. While it is hidden, it asks nothing.
class Canvas : public QWidget {
    Q_OBJECT
public:
    /// The part of the buffer that it shows.
    virtual ByteSpan visible_bytes() const { return {}; }

signals:
    void scrolled();

protected:
    Canvas(Inspection& inspection, const QString& name);

    /// Says what is wanted now. Called when the view is shown, and after any change while it is.
    virtual void ask() = 0;
    virtual void paint(QPainter& painter, const Colours& colours) = 0;
    virtual QString tooltip(QPointF /*position*/) const { return {}; }

    /// The query then runs only while the view is shown.
    void adopt(LiveQuery& live_query);
    void refresh();
    bool shown() const { return shown_; }
    /// What stands in for a picture that has not come.
    void paint_absence(QPainter& painter, const QRectF& room, const LiveQuery& live_query) const;
    void paint_message(QPainter& painter, const QRectF& room, const QString& text) const;
    /// Hatches the parts of `room` whose bytes nothing has written, with `span` spread along it.
    void paint_unwritten(QPainter& painter, const QRect& room, ByteSpan span, Qt::Orientation along) const;

    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

    Inspection& inspection_;

private:
    std::vector<LiveQuery*> live_queries_;
    bool shown_ = false;
};

/// `part` of `whole` steps along `length`, without overflow.
std::uint64_t scaled(std::uint64_t length, long double part, long double whole);

} // namespace bufscope::ui
