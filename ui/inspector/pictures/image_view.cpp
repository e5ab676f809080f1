#include "inspector/pictures/image_view.hpp"

#include "core/amount.hpp"
#include "core/values.hpp"

#include <cmath>

namespace bufscope::ui {

ImageView::ImageView(Inspection& inspection)
    : Canvas(inspection, "Image of values"), extremes_(inspection.contents()), picture_(inspection.contents()) {
    adopt(extremes_);
    for (LiveQuery& piece : picture_.pieces) {
        adopt(piece);
    }
    // One look at a frozen buffer takes two steps, since the tiles depend on the range.
    connect(&extremes_, &LiveQuery::answered, this, [this] {
        for (std::size_t at = 0; at < picture_.pieces.size() && inspection_.contents().frozen(); ++at) {
            picture_.pieces[at].insist();
            if (beside_) {
                beside_->pieces[at].insist();
            }
        }
    });
    connect(&inspection, &Inspection::jumped, this, &ImageView::reveal);
    connect(&inspection, &Inspection::settings_changed, this, &ImageView::follow_settings);
    follow_settings();
}

void ImageView::follow_settings() {
    const std::optional<ImageInfo>& image = inspection_.buffer().image;
    raster_ = Raster::make(inspection_.frame(), inspection_.settings().colouring,
                           image ? image->format.channels : Channels::by_lanes);
    Reference* reference = inspection_.reference();
    // Between different types, only the buffer's own values have counterparts.
    const bool comparable = reference != nullptr && !reference->mixed() &&
                            (reference->alike() || raster_.pixel.scalar == inspection_.buffer().type.scalar);
    if (!comparable || beside_contents_ != &reference->contents()) {
        beside_.reset();
    }
    if (comparable && !beside_) {
        beside_contents_ = &reference->contents();
        beside_ = std::make_unique<Picture>(reference->contents());
        for (LiveQuery& piece : beside_->pieces) {
            adopt(piece);
        }
    }
}

QRectF ImageView::room(int side) const {
    constexpr int gap = 8;
    const int bar = fontMetrics().horizontalAdvance("-0.000e+00") + 26;
    const int titles = beside_ ? fontMetrics().height() + 2 : 0;
    const int each = std::max(1, (width() - bar - gap) / sides() - gap);
    return QRect(gap + side * (each + gap), gap + titles, each, std::max(1, height() - 2 * gap - titles));
}

double ImageView::fitting_zoom() const {
    const double fit = std::min(room().width() / static_cast<double>(raster_.width),
                                room().height() / static_cast<double>(raster_.height));
    return fit > 4 ? std::floor(fit) : fit;
}

QSizeF ImageView::zoom() const {
    constexpr double thinnest = 24;
    const double chosen = std::max(inspection_.position().zoom, fitting_zoom());
    return {std::max(chosen, thinnest / static_cast<double>(raster_.width)),
            std::max(chosen, thinnest / static_cast<double>(raster_.height))};
}

QPointF ImageView::centre() const {
    const auto within = [](double wanted, std::uint64_t extent, double visible) {
        const auto length = static_cast<double>(extent);
        return visible >= length ? length / 2 : std::clamp(wanted, visible / 2, length - visible / 2);
    };
    const ViewPosition& position = inspection_.position();
    return {within(position.centre_x, raster_.width, room().width() / zoom().width()),
            within(position.centre_y, raster_.height, room().height() / zoom().height())};
}

QPointF ImageView::point_of(double x, double y, int side) const {
    const QPointF offset = QPointF(x, y) - centre();
    return room(side).center() + QPointF(offset.x() * zoom().width(), offset.y() * zoom().height());
}

QRectF ImageView::screen_rect(Region part, int side) const {
    return {
        point_of(static_cast<double>(part.x), static_cast<double>(part.y), side),
        QSizeF(static_cast<double>(part.width) * zoom().width(), static_cast<double>(part.height) * zoom().height())};
}

Region ImageView::region() const {
    const QPointF from = pixel_at(room().topLeft());
    const QPointF to = pixel_at(room().bottomRight());
    const auto within = [](double place, std::uint64_t extent) {
        return std::min(extent, static_cast<std::uint64_t>(std::max(0.0, place)));
    };
    const std::uint64_t x = within(from.x(), raster_.width - 1);
    const std::uint64_t y = within(from.y(), raster_.height - 1);
    return {x, y, within(std::ceil(to.x()), raster_.width) - x, within(std::ceil(to.y()), raster_.height) - y};
}

ByteSpan ImageView::visible_bytes() const {
    const Region seen = region();
    const ByteSpan rows = raster_.bytes(raster_.index(slice(), 0, seen.y), seen.height * raster_.pitch);
    return {std::min(rows.start, inspection_.buffer().bytes()), std::min(rows.end, inspection_.buffer().bytes())};
}

ByteSpan ImageView::side_bytes(std::uint64_t index, int side) const {
    const ByteSpan own = index < raster_.count ? raster_.bytes(index) : ByteSpan{};
    return side == 0 ? own : inspection_.reference()->opposite(own);
}

bool ImageView::shows_numbers() const {
    const int lines = in_colour() ? static_cast<int>(std::min(raster_.pixel.lanes, 4U)) : 1;
    return zoom().width() >= 40 && zoom().height() >= lines * fontMetrics().height();
}

std::optional<Scale> ImageView::range() const {
    const std::optional<double> low = inspection_.low();
    const std::optional<double> high = inspection_.high();
    if (low && high) {
        return Scale{*low, *high};
    }
    const auto* overview = extremes_.get<Overview>();
    if (overview == nullptr || overview->cells.empty()) {
        return std::nullopt;
    }
    Scale found{overview->cells.front().min, overview->cells.front().max};
    // Colours have customary ranges, and stretching them would be a surprise.
    const Scalar scalar = raster_.pixel.scalar;
    if (in_colour() && found.low >= 0 && (scalar == Scalar::u8 || (is_float(scalar) && found.high <= 1))) {
        found = {0, scalar == Scalar::u8 ? 255.0 : 1.0};
    }
    found = {low ? *low : found.low, high ? *high : found.high};
    if (found.high <= found.low) {
        const long double step = std::max(1.0L, std::abs(high ? found.high : found.low) / 1024);
        const bool downwards = high || found.low > 1e300;
        found = downwards ? Scale{found.high - step, found.high} : Scale{found.low, found.low + step};
    }
    return found;
}

bool ImageView::current() const {
    const auto done = [](const LiveQuery& live_query) { return !live_query.wanted() || live_query.current(); };
    return range() && done(extremes_) && std::ranges::all_of(picture_.pieces, done) &&
           (!beside_ || std::ranges::all_of(beside_->pieces, done));
}

void ImageView::ask() {
    follow_settings();
    const Stretch whole{inspection_.buffer().name, raster_.pixel, 0, raster_.count};
    const std::uint64_t first = raster_.index(slice(), 0, 0);
    const bool drawable = raster_.problem.empty() && raster_.count > 0;
    if (!drawable || (inspection_.low() && inspection_.high())) {
        extremes_.forget();
    } else {
        const std::uint64_t pixels = std::min(raster_.slice_pixels(), raster_.count - first);
        extremes_.want({{whole.name, whole.type, raster_.bytes(first).start, pixels}, AskOverview{}, 1});
    }
    const std::optional<Scale> scale = range();
    if (!drawable || !scale) {
        for (LiveQuery& piece : picture_.pieces) {
            piece.forget();
        }
        return;
    }
    const auto tile = [this](double zoom) {
        return static_cast<std::uint64_t>(std::ceil(1 / (zoom * devicePixelRatioF())));
    };
    const AskTiles tiles{.tile_width = tile(zoom().width()),
                         .tile_height = tile(zoom().height()),
                         .low = static_cast<double>(scale->low),
                         .high = static_cast<double>(scale->high),
                         .extremes = !in_colour()};
    // Tiles that keep their bounds do not shimmer when the picture is dragged.
    Region seen = region();
    seen = {seen.x - seen.x % tiles.tile_width, seen.y - seen.y % tiles.tile_height,
            seen.width + seen.x % tiles.tile_width, seen.height + seen.y % tiles.tile_height};
    picture_.want(whole, raster_, slice(), seen, tiles);
    const std::uint64_t step = raster_.pixel.bytes();
    const Strip numbers{raster_.index(slice(), seen.x, seen.y) * step, shows_numbers() ? seen.width * step : 0,
                        seen.height, raster_.pitch * step};
    inspection_.contents().watch(this, numbers);
    if (Reference* reference = inspection_.reference(); beside_) {
        Stretch other = reference->stretch();
        const Type type{reference->alike() ? raster_.pixel.scalar : other.type.scalar, raster_.pixel.lanes};
        other.count = std::min(raster_.count, other.count * other.type.bytes() / type.bytes());
        other.type = type;
        beside_->want(other, raster_, slice(), seen, tiles);
        reference->watch(this, numbers);
    }
}

} // namespace bufscope::ui
