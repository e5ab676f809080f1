// OpenCL's numbers and functions for images.
#pragma once

#include "apis/api.hpp"
#include "core/image.hpp"

namespace bufscope::apis {

/// The members of a cl_image_format: the channels' order and their type.
std::array<Constant, 2> opencl_image_format(const ImageInfo& image);
/// Such as CL_MEM_OBJECT_IMAGE2D.
Constant opencl_image_type(const ImageInfo& image);
/// The width, height, depth and layers of a cl_image_desc. Those that the image does not have are 0.
std::array<std::uint64_t, 4> opencl_image_extents(const ImageInfo& image);

/// An image as its driver describes it. The layers of an array are its last dimension.
struct OpenClImage {
    std::uint64_t type = 0, channel_order = 0, channel_type = 0, pixel_bytes = 0;
    Coordinates size = {};
};
/// Empty for a sort or a format that Bufscope does not have.
std::optional<ImageInfo> opencl_image_of(const OpenClImage& told);

std::vector<DriverFunction> opencl_image_functions();

} // namespace bufscope::apis
