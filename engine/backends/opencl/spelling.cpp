// The names of the constants that a traced call passes.
#include "backends/opencl/raw.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace bufscope::backend::opencl {
namespace {

struct Spelt {
    cl_bitfield value;
    const char* name;
};

// clang-format off
#define N(constant) Spelt{constant, #constant}
constexpr std::array spelt_questions{
    N(CL_PLATFORM_NAME), N(CL_CONTEXT_DEVICES), N(CL_CONTEXT_NUM_DEVICES), N(CL_DRIVER_VERSION),
    N(CL_DEVICE_COMPILER_AVAILABLE), N(CL_DEVICE_ENDIAN_LITTLE), N(CL_DEVICE_ERROR_CORRECTION_SUPPORT),
    N(CL_DEVICE_EXTENSIONS), N(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE), N(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
    N(CL_DEVICE_GLOBAL_MEM_SIZE), N(CL_DEVICE_HOST_UNIFIED_MEMORY), N(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
    N(CL_DEVICE_MEM_BASE_ADDR_ALIGN), N(CL_DEVICE_NAME), N(CL_DEVICE_PCI_BUS_INFO_KHR), N(CL_DEVICE_PLATFORM),
    N(CL_DEVICE_QUEUE_PROPERTIES), N(CL_DEVICE_SINGLE_FP_CONFIG), N(CL_DEVICE_SVM_CAPABILITIES), N(CL_DEVICE_TYPE),
    N(CL_DEVICE_VERSION), N(CL_EVENT_COMMAND_EXECUTION_STATUS), N(CL_KERNEL_ARG_ADDRESS_QUALIFIER),
    N(CL_KERNEL_NUM_ARGS), N(CL_KERNEL_WORK_GROUP_SIZE), N(CL_PROGRAM_BUILD_LOG), N(CL_MEM_ASSOCIATED_MEMOBJECT),
    N(CL_MEM_CONTEXT), N(CL_MEM_FLAGS), N(CL_MEM_HOST_PTR), N(CL_MEM_OFFSET), N(CL_MEM_SIZE), N(CL_MEM_TYPE),
    N(CL_PROFILING_COMMAND_QUEUED), N(CL_PROFILING_COMMAND_SUBMIT), N(CL_PROFILING_COMMAND_START),
    N(CL_PROFILING_COMMAND_END), N(CL_PROFILING_COMMAND_COMPLETE)};
constexpr std::array spelt_memory_flags{
    N(CL_MEM_READ_WRITE), N(CL_MEM_WRITE_ONLY), N(CL_MEM_READ_ONLY), N(CL_MEM_USE_HOST_PTR), N(CL_MEM_ALLOC_HOST_PTR),
    N(CL_MEM_COPY_HOST_PTR), N(CL_MEM_HOST_WRITE_ONLY), N(CL_MEM_HOST_READ_ONLY), N(CL_MEM_HOST_NO_ACCESS),
    N(CL_MEM_SVM_FINE_GRAIN_BUFFER)};
// clang-format on
constexpr std::array spelt_map_flags{N(CL_MAP_READ), N(CL_MAP_WRITE), N(CL_MAP_WRITE_INVALIDATE_REGION)};
constexpr std::array spelt_queue_flags{N(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), N(CL_QUEUE_PROFILING_ENABLE)};
constexpr std::array spelt_truths{N(CL_FALSE), N(CL_TRUE)};
constexpr std::array spelt_device_types{N(CL_DEVICE_TYPE_ALL)};
constexpr std::array spelt_parts{N(CL_BUFFER_CREATE_TYPE_REGION)};
#undef N

struct SpeltArgument {
    std::string_view call;
    std::size_t index;
    std::span<const Spelt> names;
    bool are_bits = false;
};

constexpr auto spelt_arguments = std::to_array<SpeltArgument>({
    {"clGetDeviceIDs", 1, spelt_device_types},
    {"clCreateCommandQueue", 2, spelt_queue_flags, true},
    {"clCreateBuffer", 1, spelt_memory_flags, true},
    {"clCreateSubBuffer", 1, spelt_memory_flags, true},
    {"clCreateSubBuffer", 2, spelt_parts},
    {"clSVMAlloc", 1, spelt_memory_flags, true},
    {"clEnqueueReadBuffer", 2, spelt_truths},
    {"clEnqueueWriteBuffer", 2, spelt_truths},
    {"clEnqueueReadBufferRect", 2, spelt_truths},
    {"clEnqueueWriteBufferRect", 2, spelt_truths},
    {"clEnqueueMapBuffer", 2, spelt_truths},
    {"clEnqueueMapBuffer", 3, spelt_map_flags, true},
    {"clEnqueueSVMMemcpy", 1, spelt_truths},
    {"clEnqueueSVMMap", 1, spelt_truths},
    {"clEnqueueSVMMap", 2, spelt_map_flags, true},
});

void spell_argument(std::string& text, std::span<const Spelt> names, bool are_bits) {
    cl_bitfield value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
        return;
    }
    if (const auto found = std::ranges::find(names, value, &Spelt::value); found != names.end()) {
        text = found->name;
    } else if (are_bits && value != 0) {
        std::vector<std::string> parts;
        for (const Spelt& bit : names) {
            if ((value & bit.value) != 0) {
                parts.emplace_back(bit.name);
                value &= ~bit.value;
            }
        }
        if (value != 0) {
            parts.push_back(fmt::format("{:#x}", value));
        }
        text = join(parts, " | ");
    }
}

} // namespace

void spell_constants(DriverCall& call) {
    // Every clGet…Info ends in its question, a size and two pointers.
    if (call.name.ends_with("Info")) {
        spell_argument(call.arguments.at(call.arguments.size() - 4), spelt_questions, false);
    }
    for (const SpeltArgument& argument : spelt_arguments) {
        if (argument.call == call.name) {
            spell_argument(call.arguments.at(argument.index), argument.names, argument.are_bits);
        }
    }
}

} // namespace bufscope::backend::opencl
