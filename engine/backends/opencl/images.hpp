// OpenCL's calls for images, for checked and unchecked work alike.
#pragma once

#include "backends/opencl/enqueuer.hpp"

namespace bufscope::backend::opencl {

/// Adds the two kinds of image to `offered`, and gives the device's limits.
ImageLimits describe_images(cl_device_id device, int version, std::vector<KindInfo>& offered);
std::string find_image_obstacle(const Context& context, const Request& request);
Owned<cl_mem> create_image(cl_context context, int version, cl_mem_flags flags, const ImageInfo& image,
                           std::byte* from = nullptr);

std::string_view pixel_call_name(PixelCall call);
void enqueue_pixel_copy(Enqueuer& calls, const PixelCopy& copy);
/// The same between an image and a buffer, through the start of a scratch buffer.
void enqueue_pixel_copy_from_start(Enqueuer& calls, PixelCopy copy, Owned<cl_mem> scratch);
/// Whether it is between a 1-D array and a buffer or an image.
bool copies_1d_array(const PixelCopy& copy);
/// Such a copy as one between images for each layer. A buffer's side goes through a scratch 2-D image.
void enqueue_1d_array_copy(Enqueuer& calls, cl_context context, const PixelCopy& copy);
void enqueue_pixel_fill(Enqueuer& calls, Memory& image, const PixelRegion& region, const FillColor& color);
MappedPixels enqueue_pixel_map(Enqueuer& calls, Memory& image, const PixelRegion& region, cl_map_flags flags);

} // namespace bufscope::backend::opencl
