#include "session/memory_map/map_layout.hpp"

#include "common/theme.hpp"
#include "session/model/strings.hpp"

#include <QFontMetricsF>

#include <algorithm>
#include <cmath>

namespace bufscope::ui {
namespace {

/// In lines of text.
constexpr double box_header = 1.35, chip_pitch = 1.75, chip_height = 1.5;

/// Larger where there is room for it.
QFont map_font(const QFont& base, QSize size, std::size_t columns) {
    const double lines = std::min(size.height() / 14.0, size.width() / (17.0 * static_cast<double>(columns)));
    return scaled_font(base, std::clamp(std::round(8 * lines / QFontMetricsF(base).height()) / 8, 0.88, 1.25));
}

} // namespace

MapLayout::MapLayout(const MapScene& scene, const QFont& base_font, QSize size)
    : font(map_font(base_font, size, scene.boxes.size())), line(std::ceil(QFontMetricsF(font).height())) {
    const double margin = std::round(line / 3), columns = static_cast<double>(scene.boxes.size());
    const double steps_height = flow_steps(scene, size.width() - 2 * margin);
    // A lone box has its gutter on the right, for the arrows within it.
    const double gutters = std::max(columns - 1, 1.0);
    const double gutter = std::clamp((size.width() - 12 * line * columns) / gutters, 2.6 * line, 7 * line);
    const double width = std::clamp((size.width() - 2 * margin - gutters * gutter) / columns, line, 24 * line);
    const double left = std::max(margin, (size.width() - columns * width - gutters * gutter) / 2);
    const double room = size.height() - steps_height - 2 * margin;
    double bottom = margin + std::min(room, 16 * line);
    for (const MapBox& box : scene.boxes) {
        const double x = std::round(left + static_cast<double>(boxes.size()) * (width + gutter));
        bottom = std::max(bottom, fill_box(box, {x, margin, std::round(width), room}));
    }
    for (Box& box : boxes) {
        box.rect.setBottom(std::floor(bottom));
    }
    for (Step& step : steps) {
        step.rect.translate(step.rect.right() + left > size.width() || steps_height > 1.5 * line ? margin : left,
                            bottom + margin);
    }
    height = bottom + margin + steps_height;
    lead_arrows(scene, gutter);
}

/// With their ends if all of that fits two lines, or else the calls alone.
double MapLayout::flow_steps(const MapScene& scene, double width) {
    const QFontMetricsF metrics(font);
    const double pitch = 1.2 * line;
    for (const bool whole : {true, false}) {
        steps.clear();
        QPointF at;
        for (std::size_t i = 0; i < scene.hops.size(); ++i) {
            const QString text =
                whole || scene.hops[i].by.empty() ? scene.steps[static_cast<qsizetype>(i)] : to_qt(scene.hops[i].by);
            const double length = std::min(1.4 * line + metrics.horizontalAdvance(text), width);
            at = at.x() + length > width && at.x() > 0 ? QPointF(0, at.y() + pitch) : at;
            steps.push_back({text, {at, QSizeF(length, line)}});
            at.rx() += length + line;
        }
        if (at.y() < 1.5 * pitch) {
            break;
        }
    }
    return steps.empty() ? 0 : steps.back().rect.top() + pitch;
}

/// Gives the bottom that the box needs.
double MapLayout::fill_box(const MapBox& box, const QRectF& room) {
    const auto places = static_cast<std::size_t>(std::max((room.height() / line - box_header) / chip_pitch, 1.0));
    const auto needed = static_cast<std::size_t>(std::ranges::count_if(box.chips, &MapChip::on_route));
    // The newest are kept.
    std::size_t to_skip = box.chips.size() - std::clamp(places, needed, box.chips.size());
    boxes.push_back({names_host(box.device) ? "Host" : to_qt(box.device), box.detail, room, to_skip});
    double y = room.top() + box_header * line;
    bool parent_shown = false;
    for (const MapChip& chip : box.chips) {
        const bool is_part = chip.sort == MapChip::Sort::part, shown = chip.on_route || to_skip == 0;
        parent_shown = is_part ? parent_shown : shown;
        if (!shown) {
            --to_skip;
            continue;
        }
        const double pad = std::round(line / 3), indent = is_part && parent_shown ? std::round(line * 0.7) : 0;
        chips.push_back({chip,
                         {room.left() + pad + indent, std::round(y), room.width() - 2 * pad - indent,
                          std::round(chip_height * line)},
                         boxes.size() - 1});
        y += chip_pitch * line;
    }
    return y;
}

void MapLayout::lead_arrows(const MapScene& scene, double gutter) {
    const auto chip_of = [this](const HopPoint& point) {
        const auto found = std::ranges::find(chips, point, [](const Chip& each) { return each.chip.point; });
        return found == chips.end() ? nullptr : &*found;
    };
    // Bytes come in above where they go out, so that the two arrows of one chip stay apart.
    const auto curve = [&](const Chip& from, const Chip& to, double apart, double reach) {
        const bool same = from.column == to.column;
        const bool rightwards = same ? from.column == 0 || from.column + 1 < boxes.size() : from.column < to.column;
        const QPointF start(rightwards ? from.rect.right() : from.rect.left(), from.rect.center().y() + apart);
        const QPointF end(rightwards == same ? to.rect.right() : to.rect.left(), to.rect.center().y() - apart);
        const QPointF out((rightwards ? 1 : -1) * (same ? reach : gutter * 0.6), 0);
        QPainterPath path(start);
        path.cubicTo(start + out, same ? end + out : end - out, end);
        return path;
    };
    for (const Hop& hop : scene.hops) {
        const double reach = std::min(gutter * 0.9, 2.6 * line) * (arrows.size() % 2 == 0 ? 1 : 0.75);
        const bool loop = hop.from == hop.to;
        const QPainterPath path = curve(*chip_of(hop.from), *chip_of(hop.to),
                                        loop                    ? line / 2
                                        : scene.hops.size() > 1 ? line / 3.2
                                                                : 0,
                                        reach);
        // The first place that no other badge has taken.
        QPointF badge;
        for (const double share : {0.5, 0.32, 0.68, 0.2, 0.5}) {
            badge = path.pointAtPercent(share);
            if (std::ranges::none_of(arrows,
                                     [&](const Arrow& other) { return QLineF(other.badge, badge).length() < line; })) {
                break;
            }
        }
        arrows.push_back({path, badge, hop.load});
    }
    for (const Chip& mapping : chips) {
        const Chip* mapped =
            mapping.chip.mapped_allocation == 0 ? nullptr : chip_of({.allocation = mapping.chip.mapped_allocation});
        if (mapped != nullptr && !(mapped->chip.on_route && mapping.chip.on_route)) {
            tethers.push_back(curve(mapping, *mapped, 0, line));
        }
    }
}

const MapLayout::Chip* MapLayout::chip_at(QPointF point) const {
    const auto found = std::ranges::find_if(chips, [&](const Chip& each) { return each.rect.contains(point); });
    return found == chips.end() ? nullptr : &*found;
}

} // namespace bufscope::ui
