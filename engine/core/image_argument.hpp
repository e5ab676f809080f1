#pragma once

#include "core/image.hpp"

#include <bufscope/kernel_facts.hpp>

namespace bufscope {

/// Refuses a part of an image, and an image whose sort or `allowed` access does not suit the parameter.
void check_image_argument(std::string_view entry, std::size_t index, const KernelParameter& parameter,
                          const ImageInfo& image, bool whole, Access allowed);

} // namespace bufscope
