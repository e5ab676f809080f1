#pragma once

#include "apis/calls.hpp"
#include "apis/opencl_calls.hpp"
#include "apis/opencl_images.hpp"
#include "export/c/opencl/statements.hpp"

namespace bufscope::code {

/// OpenCL's calls for images and samplers.
class OpenclImages : public OpenclStatements {
public:
    using OpenclStatements::OpenclStatements;

    void copy_pixels(const Enqueue& how, const PixelSide& from, const PixelSide& to, const Coordinates& size) override {
        const bool both = from.origin && to.origin;
        const std::string source = from.origin ? sizes(both ? "src_origin" : "origin", *from.origin) : "";
        const std::string goal = to.origin ? sizes(both ? "dst_origin" : "origin", *to.origin) : "";
        const std::string region = sizes("region", size);
        const auto host_side = [](const PixelSide& side) {
            return fmt::format("{}, {}, {}", size_text(side.row_pitch), size_text(side.slice_pitch), side.place.text());
        };
        if (both) {
            enqueue(how, "clEnqueueCopyImage", {from.place.base, to.place.base, source, goal, region});
        } else if (from.place.on_host()) {
            enqueue(how, "clEnqueueWriteImage", {to.place.base, flag(how), goal, region, host_side(from)}, true);
        } else if (to.place.on_host()) {
            enqueue(how, "clEnqueueReadImage", {from.place.base, flag(how), source, region, host_side(to)}, true);
        } else if (from.origin) {
            enqueue(how, "clEnqueueCopyImageToBuffer",
                    {from.place.base, to.place.base, source, region, offset(to.place)});
        } else {
            enqueue(how, "clEnqueueCopyBufferToImage",
                    {from.place.base, to.place.base, offset(from.place), goal, region});
        }
    }

    void fill_pixels(const Enqueue& how, const Place& to, const ImageInfo& image, const PixelRegion& region,
                     const FillColor& color) override {
        need(120);
        const Scalar scalar = image.type.scalar;
        const std::span bytes = std::as_bytes(std::span(color));
        const Lanes parts{image.format.normalized || is_float(scalar) ? Scalar::f32
                          : is_signed_integer(scalar)                 ? Scalar::i32
                                                                      : Scalar::u32,
                          {bytes.begin(), bytes.end()}};
        enqueue(
            how, "clEnqueueFillImage",
            {to.base, out_.constants("color", parts), sizes("origin", region.origin), sizes("region", region.size)});
    }

    void map_pixels(const Enqueue& how, const Place& place, const MappedRegion& mapped, MapMode mode,
                    std::optional<std::uint64_t> given) override {
        const std::uint64_t bits = given.value_or(apis::opencl_map_flags(mode));
        need((bits & apis::cl_map_discards) != 0 ? 120 : 110);
        out_.define("size_t ", mapped.row_pitch, "0");
        out_.define("size_t ", mapped.slice_pitch, "0");
        create("unsigned char *", mapped.pointer, "clEnqueueMapImage",
               arguments_of(how, {place.base, flag(how), constant_text(bits, apis::cl_map_modes),
                                  sizes("origin", mapped.region.origin), sizes("region", mapped.region.size),
                                  "&" + mapped.row_pitch, "&" + mapped.slice_pitch}));
    }

protected:
    Made allocate_image(const Request& request, const std::string& flags, const std::string& from) {
        const ImageInfo& image = request.image.value();
        const auto [order, type] = apis::opencl_image_format(image);
        const std::string_view sort = apis::opencl_image_type(image).name;
        const auto [width, height, depth, layers] = apis::opencl_image_extents(image);
        need(image.layered || image.dimensions() == 1 ? 120 : 110);
        require("device_number(CL_DEVICE_IMAGE_SUPPORT) != 0", "images");
        // Every device has the formats of four channels but the signed normalised ones, so a refusal of those is a
        // fault.
        if (image.format.channels != Channels::rgba ||
            (image.format.normalized && is_signed_integer(image.type.scalar))) {
            require(fmt::format("has_format({}, {}, {}, {})",
                                constant_text(apis::opencl_buffer_flags(request.kernel_access), apis::cl_memory_flags),
                                sort, order.name, type.name),
                    fmt::format("{}s of {} and {}", image.name(), order.name, type.name));
        }
        const std::string format = out_.local("format"), description = out_.local("description");
        out_.line("const cl_image_format {} = {{{}, {}}};", format, order.name, type.name);
        out_.line("const cl_image_desc {} = image_description({}, {}, {}, {}, {});", description, sort,
                  size_text(width), size_text(height), size_text(depth), size_text(layers));
        Made made = buffer(request.name, version_ >= 120 ? "clCreateImage" : "create_image",
                           fmt::format("context, {}, &{}, &{}, {}", flags, format, description, from));
        made.image = image;
        return made;
    }

    std::string sampler(const Sampler& wanted) {
        constexpr std::array modes{"NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"};
        std::string name = out_.local("sampler");
        out_.line("cl_sampler {} = make_sampler({}, CL_ADDRESS_{}, CL_FILTER_{});", name,
                  wanted.normalized ? "CL_TRUE" : "CL_FALSE", modes.at(static_cast<std::size_t>(wanted.addressing)),
                  wanted.linear ? "LINEAR" : "NEAREST");
        out_.finally(fmt::format("CHECK(clReleaseSampler({}));", name));
        return name;
    }
};

} // namespace bufscope::code
