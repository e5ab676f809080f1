#include "tools/lessons/lesson_picture.hpp"

#include "common/labels.hpp"
#include "common/theme.hpp"

#include <QPainter>
#include <QSvgRenderer>

namespace bufscope::ui {

LessonPicture::LessonPicture(const lessons::Picture& picture, const QString& description, QWidget* parent)
    : QWidget(parent) {
    setAccessibleName(description);
    setToolTip(plain_tooltip(description));
    setMinimumWidth(1);
    QByteArray bytes = QByteArray::fromStdString(picture.bytes);
    if (picture.format == lessons::Picture::Format::png) {
        image_ = QImage::fromData(bytes, "PNG");
        natural_ = image_.size();
        return;
    }
    themed_ = bytes.contains("currentColor");
    drawing_ = new QSvgRenderer(bytes.replace("currentColor", Colours(palette()).text.name().toLatin1()), this);
    natural_ = drawing_->isValid() ? drawing_->defaultSize() : QSize();
}

QSize LessonPicture::size_within(int width) const {
    // It grows with the type, as in presentation mode, from its own size beside lines of this height.
    constexpr double usual_line = 14;
    const QSizeF wanted = QSizeF(natural_) * fontMetrics().height() / usual_line;
    return wanted.scaled(wanted.boundedTo(QSizeF(width, 40 * fontMetrics().height())), Qt::KeepAspectRatio).toSize();
}

void LessonPicture::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    QRect room({}, size_within(width()));
    room.moveLeft((width() - room.width()) / 2);
    if (!themed_) {
        painter.fillRect(room, Qt::white);
    }
    drawing_ != nullptr ? drawing_->render(&painter, room) : painter.drawImage(room, image_);
}

} // namespace bufscope::ui
