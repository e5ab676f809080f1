#include "apis/opencl_images.hpp"

#include "apis/opencl_calls.hpp"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <algorithm>

namespace bufscope::apis {
namespace {

// clang-format off
#define N(constant) Constant{static_cast<std::uint64_t>(constant), #constant}
/// The orders follow `Channels`, and the integers `Scalar`.
constexpr std::array cl_format_names{
    N(CL_R), N(CL_A), N(CL_INTENSITY), N(CL_LUMINANCE), N(CL_RG), N(CL_RA), N(CL_RGBA), N(CL_BGRA), N(CL_ARGB),
    N(CL_UNSIGNED_INT8), N(CL_SIGNED_INT8), N(CL_UNSIGNED_INT16), N(CL_SIGNED_INT16), N(CL_UNSIGNED_INT32), N(CL_SIGNED_INT32),
    N(CL_UNORM_INT8), N(CL_SNORM_INT8), N(CL_UNORM_INT16), N(CL_SNORM_INT16),
    N(CL_HALF_FLOAT), N(CL_FLOAT)};
constexpr std::size_t first_integer = 9, first_normalized = 15, first_float = 19;
constexpr std::array cl_image_type_names{
    N(CL_MEM_OBJECT_IMAGE1D), N(CL_MEM_OBJECT_IMAGE2D), N(CL_MEM_OBJECT_IMAGE3D),
    N(CL_MEM_OBJECT_IMAGE1D_ARRAY), N(CL_MEM_OBJECT_IMAGE2D_ARRAY)};
#undef N
// clang-format on

constexpr Constants cl_formats{Constants::Form::choice, cl_format_names, true, "cl_image_format", 2};
constexpr Constants cl_image_types{Constants::Form::choice, cl_image_type_names, true, "cl_image_desc", 1};

bool find_format(ImageInfo& image, const OpenClImage& told) {
    using enum Scalar;
    for (int order = static_cast<int>(Channels::r); order <= static_cast<int>(Channels::argb); ++order) {
        const auto channels = static_cast<Channels>(order);
        const unsigned lanes = channels >= Channels::rgba ? 4 : channels >= Channels::rg ? 2 : 1;
        for (const Scalar scalar : {u8, i8, u16, i16, u32, i32, f16, f32}) {
            for (const bool normalized : {false, scalar <= i16}) {
                image.type = {scalar, lanes};
                image.format = {normalized, channels};
                const std::array<Constant, 2> format = opencl_image_format(image);
                if (format[0].value == told.channel_order && format[1].value == told.channel_type) {
                    return image.type.bytes() == told.pixel_bytes;
                }
            }
        }
    }
    return false;
}

bool find_shape(ImageInfo& image, const OpenClImage& told) {
    for (const bool layered : {false, true}) {
        for (std::ptrdiff_t extents = layered ? 2 : 1; extents <= 3; ++extents) {
            image.layered = layered;
            image.shape.assign(told.size.rend() - extents, told.size.rend());
            if (opencl_image_type(image).value == told.type) {
                return true;
            }
        }
    }
    return false;
}

} // namespace

std::array<Constant, 2> opencl_image_format(const ImageInfo& image) {
    const auto scalar = static_cast<std::size_t>(image.type.scalar);
    const std::size_t type = image.type.scalar == Scalar::f16   ? first_float
                             : image.type.scalar == Scalar::f32 ? first_float + 1
                             : image.format.normalized          ? first_normalized + scalar
                                                                : first_integer + scalar;
    return {cl_format_names.at(static_cast<std::size_t>(image.format.channels) - 1), cl_format_names.at(type)};
}

Constant opencl_image_type(const ImageInfo& image) {
    return cl_image_type_names.at(image.dimensions() - 1 + (image.layered ? 3 : 0));
}

std::array<std::uint64_t, 4> opencl_image_extents(const ImageInfo& image) {
    std::array<std::uint64_t, 4> extents{0, 0, 0, image.layered ? image.shape.front() : 0};
    std::copy_n(image.shape.rbegin(), image.dimensions(), extents.begin());
    return extents;
}

// clang-format off
std::vector<DriverFunction> opencl_image_functions() {
    using enum DriverFunction::Purpose;
    const DriverParameter blocking{"blocking", &cl_truths, true}, flags{"flags", &cl_memory_flags}, format{"format", &cl_formats};
    const auto enqueue = [](std::string_view name, std::vector<DriverParameter> parameters) {
        parameters.insert(parameters.end(), {"waits", "wait_list", "event"});
        return DriverFunction{name, std::move(parameters), DriverFunction::Purpose::queues};
    };
    return {
        {"clCreateImage", {"context", flags, format, {"description", &cl_image_types}, "host_ptr", "status"}},
        {"clCreateImage2D", {"context", flags, format, "width", "height", "row_pitch", "host_ptr", "status"}},
        {"clCreateImage3D", {"context", flags, format, "width", "height", "depth", "row_pitch", "slice_pitch", "host_ptr", "status"}},
        {"clGetSupportedImageFormats", {"context", flags, {"type", &cl_image_types}, "count", "formats", "found"}, bookkeeping},
        enqueue("clEnqueueWriteImage", {"queue", "image", blocking, "origin", "region", "row_pitch", "slice_pitch", "from"}),
        enqueue("clEnqueueReadImage", {"queue", "image", blocking, "origin", "region", "row_pitch", "slice_pitch", "to"}),
        enqueue("clEnqueueFillImage", {"queue", "image", "color", "origin", "region"}),
        enqueue("clEnqueueCopyImage", {"queue", "src", "dst", "src_origin", "dst_origin", "region"}),
        enqueue("clEnqueueCopyImageToBuffer", {"queue", "src", "dst", "src_origin", "region", "dst_offset"}),
        enqueue("clEnqueueCopyBufferToImage", {"queue", "src", "dst", "src_offset", "dst_origin", "region"}),
        {"clEnqueueMapImage", {"queue", "image", blocking, {"flags", &cl_map_modes}, "origin", "region", "row_pitch", "slice_pitch",
                               "waits", "wait_list", "event", "status"}, queues},
    };
}
// clang-format on

std::optional<ImageInfo> opencl_image_of(const OpenClImage& told) {
    ImageInfo image;
    return find_format(image, told) && find_shape(image, told) ? std::optional(image) : std::nullopt;
}

} // namespace bufscope::apis
