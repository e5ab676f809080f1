#include "export/call_text.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

namespace bufscope {
namespace {

/// `…` stands for what ends each of OpenCL's enqueue calls, and `:` leads to the kind of a value that has names.
constexpr std::string_view call_parameters = R"(
clCreateBuffer context flags:memory size host_ptr status
clCreateSubBuffer buffer flags:memory type:region region status
clCreateCommandQueue context device properties:queue status
clCreateUserEvent context status
clSetUserEventStatus event status
clSVMAlloc context flags:memory size alignment
clSVMFree context pointer
clEnqueueWriteBuffer queue buffer blocking:bool offset size from …
clEnqueueReadBuffer queue buffer blocking:bool offset size to …
clEnqueueFillBuffer queue buffer pattern pattern_size offset size …
clEnqueueCopyBuffer queue src dst src_offset dst_offset size …
clEnqueueCopyBufferRect queue src dst src_origin dst_origin region src_row_pitch src_slice_pitch dst_row_pitch dst_slice_pitch …
clEnqueueWriteBufferRect queue buffer blocking:bool buffer_origin host_origin region buffer_row_pitch buffer_slice_pitch host_row_pitch host_slice_pitch from …
clEnqueueReadBufferRect queue buffer blocking:bool buffer_origin host_origin region buffer_row_pitch buffer_slice_pitch host_row_pitch host_slice_pitch to …
clEnqueueMapBuffer queue buffer blocking:bool flags:map offset size … status
clEnqueueUnmapMemObject queue buffer pointer …
clEnqueueMigrateMemObjects queue count buffers flags:migrate …
clEnqueueSVMMemcpy queue blocking:bool dst src size …
clEnqueueSVMMemFill queue pointer pattern pattern_size size …
clEnqueueSVMMap queue blocking:bool flags:map pointer size …
clEnqueueSVMUnmap queue pointer …
clEnqueueMarkerWithWaitList queue …
clEnqueueBarrierWithWaitList queue …
clEnqueueNDRangeKernel queue kernel dimensions offset global local …
clSetKernelArg kernel index size value
clSetKernelArgSVMPointer kernel index pointer
clCreateProgramWithSource context count sources lengths status
clBuildProgram program device_count devices options callback user_data
clCreateKernel program name status
clWaitForEvents count events
clFlush queue
clFinish queue
clReleaseMemObject buffer
cuMemAlloc pointer size
cuMemAllocPitch pointer pitch width height element_size
cuMemAllocManaged pointer size flags:attach
cuMemAllocAsync pointer size stream
cuMemFree pointer
cuMemFreeAsync pointer stream
cuMemFreeHost pointer
cuMemHostAlloc pointer size flags:pinned
cuMemHostRegister pointer size flags:registered
cuMemHostGetDevicePointer device_pointer host_pointer flags
cuMemcpyHtoDAsync dst src size stream
cuMemcpyDtoHAsync dst src size stream
cuMemcpyDtoDAsync dst src size stream
cuMemcpyPeerAsync dst dst_context src src_context size stream
cuMemcpy2DAsync block stream
cuMemcpy3DAsync block stream
cuMemsetD8Async dst value:hex count stream
cuMemsetD16Async dst value:hex count stream
cuMemsetD32Async dst value:hex count stream
cuMemPrefetchAsync pointer size device stream
cuMemAdvise pointer size advice device
cuLaunchKernel function grid_x grid_y grid_z block_x block_y block_z shared_bytes stream arguments extra
cuStreamCreate stream flags:stream
cuStreamSynchronize stream
cuStreamWaitEvent stream event flags
cuStreamWaitValue32 stream address value flags
cuEventSynchronize event
memcpy dst src size
memmove dst src size
memset dst value:hex size
mmap address size protection:protection flags:mmap file offset
munmap address size
)";

std::string named_value(const std::string& kind, const std::string& text) {
    // The names of the bits from the lowest on.
    static const std::map<std::string, std::string> bit_names{
        {"memory", "CL_MEM_READ_WRITE CL_MEM_WRITE_ONLY CL_MEM_READ_ONLY CL_MEM_USE_HOST_PTR CL_MEM_ALLOC_HOST_PTR "
                   "CL_MEM_COPY_HOST_PTR  CL_MEM_HOST_WRITE_ONLY CL_MEM_HOST_READ_ONLY CL_MEM_HOST_NO_ACCESS "
                   "CL_MEM_SVM_FINE_GRAIN_BUFFER"},
        {"map", "CL_MAP_READ CL_MAP_WRITE CL_MAP_WRITE_INVALIDATE_REGION"},
        {"migrate", "CL_MIGRATE_MEM_OBJECT_HOST"},
        {"queue", "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE CL_QUEUE_PROFILING_ENABLE"},
        {"bool", "CL_TRUE"},
        {"attach", "CU_MEM_ATTACH_GLOBAL"},
        {"pinned", "CU_MEMHOSTALLOC_PORTABLE CU_MEMHOSTALLOC_DEVICEMAP CU_MEMHOSTALLOC_WRITECOMBINED"},
        {"registered", "CU_MEMHOSTREGISTER_PORTABLE CU_MEMHOSTREGISTER_DEVICEMAP"},
        {"stream", "CU_STREAM_NON_BLOCKING"},
        {"protection", "PROT_READ PROT_WRITE"},
        {"mmap", "MAP_SHARED MAP_PRIVATE    MAP_ANONYMOUS"}};
    std::uint64_t bits = 0;
    if (const auto read = std::from_chars(text.data(), text.data() + text.size(), bits);
        read.ec != std::errc{} || read.ptr != text.data() + text.size()) {
        return text;
    }
    if (kind == "hex" || kind == "region") {
        return kind == "region" && bits == 0x1220 ? "CL_BUFFER_CREATE_TYPE_REGION" : fmt::format("{:#x}", bits);
    }
    std::vector<std::string> names;
    std::uint64_t bit = 1;
    for (const std::string& name : split(bit_names.at(kind), ' ')) {
        if ((bits & bit) != 0 && !name.empty()) {
            names.push_back(name);
            bits &= ~bit;
        }
        bit <<= 1U;
    }
    if (bits != 0) {
        names.push_back(fmt::format("{:#x}", bits));
    }
    return !names.empty() ? join(names, " | ") : kind == "bool" ? "CL_FALSE" : "0";
}

std::vector<std::string> parameters_of_call(const std::string& function) {
    const std::size_t start = call_parameters.find("\n" + function + " ");
    if (start == std::string_view::npos) {
        return {};
    }
    const std::string_view rest = call_parameters.substr(start + function.size() + 2);
    std::vector<std::string> parameters;
    for (const std::string& word : split(rest.substr(0, rest.find('\n')), ' ')) {
        std::ranges::copy(split(word == "…" ? "waits wait_list event" : word, ' '), std::back_inserter(parameters));
    }
    return parameters;
}

/// The commas within braces part an array's values.
std::vector<ExplainedCall::Argument> split_arguments(std::string_view text) {
    std::vector<ExplainedCall::Argument> arguments(text.empty() ? 0 : 1);
    bool in_braces = false;
    for (const char c : text) {
        in_braces = c == '{' || (in_braces && c != '}');
        if (c == ',' && !in_braces) {
            arguments.emplace_back();
        } else if (c != ' ' || !arguments.back().value.empty()) {
            arguments.back().value += c;
        }
    }
    return arguments;
}

} // namespace

ExplainedCall explain_call(const std::string& line) {
    const std::size_t open = line.find('('), close = line.rfind(");");
    if (open == std::string::npos || close == std::string::npos || close < open) {
        return {.result = line};
    }
    const std::size_t remark = line.find("// ", close);
    ExplainedCall call{line.substr(0, open), split_arguments(std::string_view(line).substr(open + 1, close - open - 1)),
                       remark == std::string::npos ? "" : line.substr(remark + 3)};
    const std::vector<std::string> parameters = parameters_of_call(call.function);
    for (std::size_t i = 0; i < parameters.size() && parameters.size() == call.arguments.size(); ++i) {
        const std::vector<std::string> parts = split(parameters[i], ':');
        ExplainedCall::Argument& argument = call.arguments[i];
        argument = {parts[0], parts.size() > 1 ? named_value(parts[1], argument.value) : argument.value};
    }
    const std::array bookkeeping{"clGet",         "clReleaseEvent", "clRetain",       "cuEventCreate",
                                 "cuEventRecord", "cuEventQuery",   "cuEventDestroy", "cuEventElapsedTime"};
    call.is_bookkeeping = call.result.ends_with("_SUCCESS") && std::ranges::any_of(bookkeeping, [&](const char* start) {
                              return call.function.starts_with(start);
                          });
    return call;
}

} // namespace bufscope
