#include "core/amount.hpp"
#include "core/errors.hpp"
#include "inspect/keys.hpp"
#include "inspect/scanner.hpp"

#include <algorithm>
#include <cmath>

namespace bufscope::inspect {

static_assert(Tiles::has_nan == std::byte{BS_HAS_NAN} && Tiles::has_inf == std::byte{BS_HAS_INF} &&
              Tiles::has_finite == std::byte{BS_HAS_FINITE});

void check(const ScanRequest& request, const AskTiles& picture) {
    if (std::min({picture.width, picture.height, picture.tile_width, picture.tile_height}) == 0 ||
        (picture.pitch < picture.width && picture.height > 1) ||
        !(std::isfinite(picture.low) && std::isfinite(picture.high) && picture.low <= picture.high)) {
        refuse(ErrorCode::bad_value, "a picture needs a size, rows that do not overlap, and a finite range of values");
    }
    const std::uint64_t needed = checked_add(checked_multiply(picture.height - 1, picture.pitch), picture.width);
    if (needed > request.subject.count()) {
        refuse(ErrorCode::out_of_range, "the picture needs {} elements, but there are {}", needed,
               request.subject.count());
    }
    if (divide_up(picture.width, picture.tile_width) * divide_up(picture.height, picture.tile_height) >
        AskTiles::max_levels / request.subject.type.lanes) {
        refuse(ErrorCode::too_large, "a picture's tiles have at most {} values", AskTiles::max_levels);
    }
}

Tiles answer(Scanner& scanner, const AskTiles& picture) {
    const Type type = scanner.request.subject.type;
    const Keys keys(type.scalar);
    Tiles tiles{divide_up(picture.width, picture.tile_width), divide_up(picture.height, picture.tile_height)};
    const std::uint64_t low = keys.at_most(picture.low).value_or(keys.first);
    const std::uint64_t high = keys.at_least(picture.high).value_or(keys.last);
    const backend::TileScan scan{.width = picture.width,
                                 .height = picture.height,
                                 .pitch = std::max(picture.pitch, picture.width),
                                 .tile_width = std::min(picture.tile_width, picture.width),
                                 .tile_height = std::min(picture.tile_height, picture.height),
                                 .tiles_across = tiles.width,
                                 .low = std::min(low, high), // A range of zeros alone has them the other way round.
                                 .high = std::max(low, high),
                                 .shift =
                                     std::max(32 - std::countl_zero(std::max(low, high) - std::min(low, high)), 0)};
    tiles.flags.resize(tiles.width * tiles.height);
    tiles.levels.resize(tiles.flags.size() * type.lanes);
    const std::vector<std::uint32_t> words = scanner.run_tiles(scan, tiles.levels.size() * BS_TILE_WORDS);
    const Exact scale = 255 / (Exact{picture.high} - picture.low);
    const auto level = [&](std::uint32_t rank) {
        const Exact value = keys.value(scan.low + (std::uint64_t{rank} << scan.shift));
        return value <= picture.low    ? 0.0
               : value >= picture.high ? 255.0
                                       : static_cast<double>((value - picture.low) * scale);
    };
    for (std::size_t i = 0; i < tiles.levels.size(); ++i) {
        const std::uint32_t* tile = &words[i * BS_TILE_WORDS];
        tiles.flags[i / type.lanes] |= static_cast<std::byte>(tile[BS_TILE_FLAGS]);
        if ((tile[BS_TILE_FLAGS] & BS_HAS_FINITE) != 0) {
            const double lowest = level(~tile[BS_TILE_LOW]), highest = level(tile[BS_TILE_HIGH]);
            const double extreme = lowest + highest < 255 ? lowest : highest;
            tiles.levels[i] = static_cast<std::byte>(std::lrint(picture.extremes ? extreme : (lowest + highest) / 2));
        }
    }
    return tiles;
}

} // namespace bufscope::inspect
