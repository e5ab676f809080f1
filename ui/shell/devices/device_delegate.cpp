#include "shell/devices/device_delegate.hpp"

#include "common/theme.hpp"
#include "shell/devices/device_model.hpp"

#include <QApplication>
#include <QPainter>

namespace bufscope::ui {
namespace {

constexpr int tree_padding = 3;
constexpr int usage_bar_height = 5;

void draw_elided(QPainter* painter, const QRect& room, const QString& text, const QColor& colour,
                 Qt::Alignment side = Qt::AlignLeft) {
    painter->setPen(colour);
    painter->drawText(room, static_cast<int>(side | Qt::AlignVCenter),
                      painter->fontMetrics().elidedText(text.simplified(), Qt::ElideRight, room.width()));
}

void draw_usage(QPainter* painter, const QRectF& bar, const QModelIndex& index, const QColor& ours,
                const QColor& behind) {
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(Qt::NoPen);
    const auto draw = [&](double share, float strength) {
        if (share > 0) {
            painter->setBrush(blend(behind, ours, strength));
            painter->drawRoundedRect(QRectF(bar.topLeft(), QSizeF(std::max(3.0, bar.width() * share), bar.height())), 2,
                                     2);
        }
    };
    draw(1, 0.15F);
    draw(index.data(DeviceModel::used_role).toDouble(), 0.4F);
    draw(index.data(DeviceModel::ours_role).toDouble(), 1);
}

} // namespace

void DeviceDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    QApplication::style()->drawPrimitive(QStyle::PE_PanelItemViewItem, &option, painter, option.widget);
    const Colours colours(option.palette);
    const bool selected = option.state.testFlag(QStyle::State_Selected);
    const QColor strong = selected ? option.palette.highlightedText().color() : colours.text;
    const QColor weak = selected ? strong : colours.muted;
    const QColor accent = selected ? strong : colours.accent;
    const Subject::What what = DeviceModel::subject(index).what;
    const bool current = index.data(DeviceModel::current_role).toBool();
    const QString title = index.data().toString();
    const QString detail = index.data(DeviceModel::detail_role).toString();
    QRect line = option.rect.adjusted(2, tree_padding, -6, 0);
    line.setHeight(option.fontMetrics.height());

    painter->save();
    if (const QString icon = index.data(DeviceModel::icon_role).toString(); !icon.isEmpty()) {
        if (!icons_.contains(icon)) {
            icons_.insert(icon, line_icon(icon));
        }
        icons_[icon].paint(painter, QRect(line.topLeft(), QSize(line.height(), line.height())), Qt::AlignCenter,
                           selected ? QIcon::Selected : QIcon::Normal);
        line.setLeft(line.left() + line.height() + 5);
    }
    const bool two_lines = what == Subject::What::device || what == Subject::What::problem;
    const QString side = current ? "in use" : two_lines ? QString() : detail;
    painter->setFont(scaled_font(option.font, 0.92));
    const int title_width = std::min(option.fontMetrics.horizontalAdvance(title) + 8, line.width() / 2);
    const int side_width =
        side.isEmpty() ? 0 : std::min(painter->fontMetrics().horizontalAdvance(side) + 6, line.width() - title_width);
    draw_elided(painter, line.adjusted(line.width() - side_width, 0, 0, 0), side, current ? accent : weak,
                Qt::AlignRight);
    const QRect second = line.translated(0, line.height());
    if (two_lines) {
        draw_elided(painter, second, detail, weak);
    }
    painter->setFont(what == Subject::What::group ? scaled_font(option.font, 0.92, true)
                                                  : scaled_font(option.font, 1, current));
    draw_elided(painter, line.adjusted(0, 0, -side_width, 0), title, what == Subject::What::group ? weak : strong);
    if (what == Subject::What::device) {
        draw_usage(painter, QRect(second.left(), second.bottom() + 3, second.width(), usage_bar_height), index, accent,
                   selected ? option.palette.highlight().color() : colours.base);
    }
    painter->restore();
}

QSize DeviceDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const Subject::What what = DeviceModel::subject(index).what;
    const int line = option.fontMetrics.height();
    const int height = what == Subject::What::device    ? 2 * line + usage_bar_height + 4
                       : what == Subject::What::problem ? 2 * line
                                                        : line;
    return {line, height + 2 * tree_padding};
}

} // namespace bufscope::ui
