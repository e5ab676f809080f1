// What the memory map shows, before it has any size.
#pragma once

#include "session/model/buffer_source.hpp"

namespace bufscope::ui {

/// A buffer, a name for part of one, or a stop on a route.
struct MapChip {
    enum class Sort { buffer, part, mapping, stop, gone };
    /// A stretch of the buffer, from 0 to 1.
    struct Stretch {
        enum class Meaning { covered, read, written };

        double start = 0, end = 1;
        Meaning meaning = Meaning::covered;
    };

    Sort sort = Sort::buffer;
    QString title, detail;
    HopPoint point; ///< Arrows lead to the first chip that has theirs.
    std::vector<Stretch> stretches = {};
    std::uint64_t mapped_allocation = 0; ///< Of a mapping.
    bool on_route = false;

    bool has_contents() const { return sort != Sort::stop && sort != Sort::gone; }
};

struct MapBox {
    std::string device;
    QString detail = {};
    std::vector<MapChip> chips = {};
};

struct MapScene {
    /// With two devices or more, the host stands between the first two.
    std::vector<MapBox> boxes;
    std::vector<Hop> hops;
    QStringList steps; ///< For each hop, such as "a → staging: clEnqueueReadBuffer".
    int row = -1;      ///< Whose route it shows.
    QString heading;
};

/// Draws up scenes of the source's present buffers.
class MapSceneBuilder {
public:
    explicit MapSceneBuilder(const BufferSource& source) : source_(source) {}

    /// With the route of a row or, for -1, of the last row in effect that has one.
    MapScene scene(int row) const;

private:
    int last_routed_row() const;
    MapChip chip_of(const BufferInfo& buffer, const BufferInfo& whole) const;
    void add_buffers(MapScene& scene, const LogEntry* entry) const;
    QString add_stop(MapScene& scene, const HopPoint& point) const;

    const BufferSource& source_;
};

} // namespace bufscope::ui
