// The pictures that a lesson holds.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace bufscope::lessons {

inline constexpr std::size_t max_pictures = 32;
inline constexpr std::size_t max_picture_bytes = 1 << 20;
inline constexpr std::size_t max_picture_side = 4096; ///< In pixels, of a PNG.

struct Picture {
    enum class Format { svg, png };

    std::size_t line = 0; ///< Where the lesson first names it.
    Format format = Format::svg;
    std::string bytes = {}; ///< Empty until the lesson's files have been read.
};

struct PictureLink {
    std::string description, file;
    Picture::Format format = Picture::Format::svg;
};

/// Empty unless the paragraph starts as `![description](file)` does. Throws `syntax` or `bad-file`.
std::optional<PictureLink> parse_picture_link(std::string_view paragraph);

/// Refuses a picture that is too large, is not of its format, or would load another file. Throws `bad-file` or
/// `too-large`.
void check_picture(const std::string& file, const Picture& picture);

} // namespace bufscope::lessons
