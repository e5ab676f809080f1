#pragma once

#include "session/memory_map/model/map_scene.hpp"

#include <QFont>
#include <QPainterPath>

namespace bufscope::ui {

/// Where a scene's parts lie. All sizes follow the font. Chips that have no room are counted, but for those on the
/// route: for them the picture grows taller than `size`.
struct MapLayout {
    struct Chip {
        MapChip chip;
        QRectF rect;
        std::size_t column = 0;
    };
    struct Box {
        QString title, detail;
        QRectF rect;
        std::size_t left_out = 0;
    };
    struct Arrow {
        QPainterPath path;
        QPointF badge;
        Hop::Load load = Hop::Load::bytes;
    };
    struct Step {
        QString text;
        QRectF rect; ///< With its badge.
    };

    MapLayout() = default;
    MapLayout(const MapScene& scene, const QFont& base_font, QSize size);

    const Chip* chip_at(QPointF point) const;

    QFont font;
    double line = 1; ///< The height of a line of text.
    double height = 0;
    std::vector<Box> boxes;
    std::vector<Chip> chips;
    std::vector<Arrow> arrows;
    std::vector<Step> steps;
    std::vector<QPainterPath> tethers; ///< From a mapping to its buffer.

private:
    double flow_steps(const MapScene& scene, double width);
    double fill_box(const MapBox& box, const QRectF& room);
    void lead_arrows(const MapScene& scene, double gutter);
};

} // namespace bufscope::ui
