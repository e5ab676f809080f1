// What the OpenCL API specification says.
#include "check/model/step.hpp"
#include "check/opencl/flags.hpp"

#include <fmt/core.h>

namespace bufscope::check {
namespace {

int opencl_version(const DeviceInfo& device) {
    const std::string& text = device.api_version; // "OpenCL <major>.<minor> …"
    return text.size() < 10 ? 10 : 10 * (text[7] - '0') + (text[9] - '0');
}

std::string opencl_specification(const DeviceInfo& device) {
    return fmt::format("OpenCL {}.{}", opencl_version(device) / 10, opencl_version(device) % 10);
}

std::string cite_opencl(const DeviceInfo& device, const Rule& rule, const std::string& function) {
    return fmt::format("{} API specification, {}", opencl_specification(device),
                       rule.section.empty() ? function : rule.section);
}

// clang-format off
Function opencl_function(const Step& /*step*/, const Call& call) {
    using enum Call::Action;
    static const std::map<Call::Action, Function> for_images{
        {alloc, {"clCreateImage", 12}}, {alloc_2d, {"clCreateImage2D"}}, {alloc_3d, {"clCreateImage3D"}},
        {write, {"clEnqueueWriteImage"}}, {read, {"clEnqueueReadImage"}}, {fill, {"clEnqueueFillImage", 12}},
        {map, {"clEnqueueMapImage"}}};
    if (call.action == copy && (is_image(call.kind) || is_image(call.target_kind))) {
        return {!is_image(call.kind) ? "clEnqueueCopyBufferToImage" : is_image(call.target_kind) ? "clEnqueueCopyImage" : "clEnqueueCopyImageToBuffer"};
    }
    if (is_image(call.kind) && for_images.contains(call.action)) {
        return for_images.at(call.action);
    }
    static const std::map<Call::Action, std::string> for_svm{
        {alloc, "clSVMAlloc"}, {map, "clEnqueueSVMMap"}, {unmap, "clEnqueueSVMUnmap"}, {fill, "clEnqueueSVMMemFill"},
        {write, "clEnqueueSVMMemcpy"}, {read, "clEnqueueSVMMemcpy"}, {copy, "clEnqueueSVMMemcpy"}};
    static const std::map<Call::Action, Function> functions{
        {alloc, {"clCreateBuffer"}}, {sub_buffer, {"clCreateSubBuffer", 11}}, {buffer_info, {"clGetMemObjectInfo"}},
        {map, {"clEnqueueMapBuffer"}}, {unmap, {"clEnqueueUnmapMemObject"}},
        {write, {"clEnqueueWriteBuffer"}}, {write_rect, {"clEnqueueWriteBufferRect", 11}},
        {read, {"clEnqueueReadBuffer"}}, {read_rect, {"clEnqueueReadBufferRect", 11}},
        {copy, {"clEnqueueCopyBuffer"}}, {copy_rect, {"clEnqueueCopyBufferRect", 11}},
        {fill, {"clEnqueueFillBuffer", 12}}, {prefetch, {"clEnqueueMigrateMemObjects", 12}},
        {queue, {"clCreateCommandQueue"}}, {launch, {"clEnqueueNDRangeKernel"}},
        {gate, {"clCreateUserEvent", 11}}, {open, {"clSetUserEventStatus", 11}},
        {wait_all, {"clFinish"}}, {wait, {"clWaitForEvents"}},
        {marker, {"clEnqueueMarkerWithWaitList", 12}}, {barrier, {"clEnqueueBarrierWithWaitList", 12}},
        {event_state, {"clGetEventInfo"}}, {event_times, {"clGetEventProfilingInfo"}}};
    const bool svm = is_svm(call.kind) && for_svm.contains(call.action);
    return svm ? Function{for_svm.at(call.action), 20} : functions.at(call.action);
}

/// A rule counts from the first version whose specification and reference pages both have it.
std::vector<Refusal> opencl_refusals() {
    using namespace rules;
    const std::string value = "CL_INVALID_VALUE", operation = "CL_INVALID_OPERATION", size = "CL_INVALID_BUFFER_SIZE",
                      overlaps = "CL_MEM_COPY_OVERLAP", no_stamps = "CL_PROFILING_INFO_NOT_AVAILABLE";
    return {{{value}, {&bounds, &sub_bounds, &wraps, &contradiction, &map_flags, &stray_pointer}},
            {{value}, {&sub_placement, &wider_sub}, 11},
            {{value}, {&empty_map, &pattern_size, &pattern_offset, &pattern_rest, &pattern_both}, 12},
            {{value}, {&empty_block, &row_pitch, &unequal_pitches, &slice_pitch, &short_slice, &uneven_slice}, 12},
            {{value}, {&svm_pattern_offset, &svm_pattern_rest}, 20},
            {{value}, {&image_bounds}},
            {{value}, {&empty_region}, 12},
            {{"CL_INVALID_IMAGE_SIZE", "CL_INVALID_IMAGE_DESCRIPTOR"}, {&empty_image, &huge_image}},
            {{"CL_IMAGE_FORMAT_MISMATCH"}, {&format_mismatch}},
            {{size}, {&empty_buffer}},
            {{size, value}, {&empty_sub}, 11},
            {{size}, {&huge_buffer}, 30}, // Before 3.0 a driver only "may" refuse it.
            {{overlaps}, {&overlap, &image_overlap}},
            {{overlaps}, {&sibling_overlap}, 12},
            {{"CL_MISALIGNED_SUB_BUFFER_OFFSET", value}, {&misaligned_sub}, 11},
            {{"CL_INVALID_MEM_OBJECT"}, {&nested_sub}, 11},
            {{"CL_INVALID_HOST_PTR"}, {&host_pointer}},
            {{operation}, {&second_status}, 11},
            {{operation}, {&host_access, &map_overlap}, 12},
            {{no_stamps}, {&untimed}},
            {{no_stamps}, {&unfinished, &gate_stamps}, 11}};
}
// clang-format on

} // namespace

const ApiRules& opencl_rules() {
    static const ApiRules all{.info = apis::opencl,
                              .refusals = opencl_refusals(),
                              .specification = opencl_specification,
                              .cite = cite_opencl,
                              .version = opencl_version,
                              .function = opencl_function,
                              .shortages = {"CL_OUT_OF_RESOURCES", "CL_OUT_OF_HOST_MEMORY",
                                            "CL_MEM_OBJECT_ALLOCATION_FAILURE", "CL_MAP_FAILURE"},
                              .wait = "clWaitForEvents",
                              .finish = "clFinish",
                              .flush = "clFlush",
                              .untested = {"large images, and kernels' reads and writes of images",
                                           "samplers and pipes", "SVM atomics and system SVM",
                                           "extensions, and sharing with graphics APIs",
                                           "invalid handles and null pointers"},
                              .keeps_freed_buffers = true,
                              .has_user_events = true,
                              .builds_kernels = true};
    return all;
}

} // namespace bufscope::check
