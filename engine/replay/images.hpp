#pragma once

#include "capture/events.hpp"
#include "core/image.hpp"

namespace bufscope::replay {

/// Throws `unsupported` for a format or a sort that scripts do not have.
ImageInfo image_of(const capture::Memory::Image& captured);

} // namespace bufscope::replay
