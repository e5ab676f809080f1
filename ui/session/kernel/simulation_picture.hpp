#pragma once

#include "session/kernel/model/simulation_cursor.hpp"
#include "session/kernel/picture_painter.hpp"

namespace bufscope::ui {

/// One way to draw a place in a simulation, laid out for one frame. It lives no longer than its cursor's place.
class SimulationPicture {
public:
    /// A lane or an element that the user points at.
    using Part = std::uint64_t;

    virtual ~SimulationPicture() = default;

    /// Draws the body and the footer.
    virtual void paint(const PicturePainter& painter) const = 0;
    virtual void paint_pointed(const PicturePainter& painter, Part part) const = 0;
    virtual QString headline() const = 0;
    virtual std::optional<AccessVerdict::Grade> grade() const { return std::nullopt; }

    virtual std::optional<Part> part_at(QPointF position) const = 0;
    /// For the keyboard. Without a part to start from, it gives the first that matters.
    virtual Part neighbour(std::optional<Part> part, int right, int down) const = 0;
    virtual QString text_of(Part part) const = 0;
    /// About what is there, if that is no part.
    virtual QString text_at(QPointF /*position*/) const { return {}; }
    virtual bool can_zoom_in() const { return false; }
};

/// The threads of the cursor's request, joined to their sectors, banks or addresses. There must be such a request.
std::unique_ptr<SimulationPicture> warp_picture(const SimulationCursor& cursor, const PictureFrame& frame);
/// The memory of the cursor's access, twice: who touched each element first, and how often it was touched.
/// It zooms around `centre`, or else around the request.
std::unique_ptr<SimulationPicture> buffer_picture(const SimulationCursor& cursor, const PictureFrame& frame, int zoom,
                                                  std::optional<std::uint64_t> centre);

} // namespace bufscope::ui
