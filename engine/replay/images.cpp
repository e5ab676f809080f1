#include "replay/images.hpp"

#include "apis/opencl_images.hpp"
#include "core/errors.hpp"

namespace bufscope::replay {
namespace {

bool find_format(ImageInfo& image, const capture::Memory::Image& captured) {
    using enum Scalar;
    for (int order = static_cast<int>(Channels::r); order <= static_cast<int>(Channels::argb); ++order) {
        const auto channels = static_cast<Channels>(order);
        const unsigned lanes = channels >= Channels::rgba ? 4 : channels >= Channels::rg ? 2 : 1;
        for (const Scalar scalar : {u8, i8, u16, i16, u32, i32, f16, f32}) {
            for (const bool normalized : {false, scalar <= i16}) {
                image.type = {scalar, lanes};
                image.format = {normalized, channels};
                const std::array<Constant, 2> format = apis::opencl_image_format(image);
                if (format[0].value == captured.channel_order && format[1].value == captured.channel_type) {
                    return image.type.bytes() == captured.pixel_bytes;
                }
            }
        }
    }
    return false;
}

bool find_shape(ImageInfo& image, const capture::Memory::Image& captured) {
    for (const bool layered : {false, true}) {
        for (std::ptrdiff_t extents = layered ? 2 : 1; extents <= 3; ++extents) {
            image.layered = layered;
            image.shape.assign(captured.size.rend() - extents, captured.size.rend());
            if (apis::opencl_image_type(image).value == captured.type) {
                return true;
            }
        }
    }
    return false;
}

} // namespace

ImageInfo image_of(const capture::Memory::Image& captured) {
    ImageInfo image;
    if (!find_format(image, captured) || !find_shape(image, captured)) {
        refuse(ErrorCode::unsupported, "it uses an image of a sort or a format that scripts do not have");
    }
    return image;
}

} // namespace bufscope::replay
