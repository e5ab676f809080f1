#include "tools/measure/picture_files.hpp"

#include "core/errors.hpp"

#include <QBuffer>
#include <QImage>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgRenderer>

namespace bufscope::ui {
namespace {

constexpr int tallest_drawing = 8000;

QSize checked_size(const report::Drawing& drawing) {
    if (drawing.height > tallest_drawing) {
        refuse(ErrorCode::too_large, "the chart has too many series for one picture: hide some, or export CSV");
    }
    return {report::Drawing::width, drawing.height};
}

void paint_drawing(const report::Drawing& drawing, QPaintDevice& device) {
    QPainter painter(&device);
    QSvgRenderer(QByteArray::fromStdString(report::to_svg({&drawing, 1}))).render(&painter);
}

} // namespace

std::string to_png(const report::Drawing& drawing) {
    // With an alpha channel, Qt leaves out the coloured fringes that suit only one screen.
    QImage image(2 * checked_size(drawing), QImage::Format_ARGB32_Premultiplied);
    image.fill(Qt::white);
    paint_drawing(drawing, image);
    QBuffer buffer;
    image.save(&buffer, "PNG");
    return buffer.data().toStdString();
}

std::string to_pdf(const report::Drawing& drawing) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setCreator("Bufscope");
    writer.setPageSize(QPageSize(checked_size(drawing), {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    paint_drawing(drawing, writer);
    return buffer.data().toStdString();
}

} // namespace bufscope::ui
