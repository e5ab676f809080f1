#include "backends/opencl/raw.hpp"

#include "core/errors.hpp"

#include <atomic>
#include <map>

namespace bufscope::backend::opencl {
namespace {

/// By cl_khr_icd, every object begins with the address of its driver's table of calls.
const void* driver_of(const void* object) {
    return *static_cast<const void* const*>(object);
}

std::atomic<const void*> driver_taking_turns;
std::mutex drivers_turn;

} // namespace

void take_turns(cl_context context) {
    driver_taking_turns = driver_of(context);
}

std::unique_lock<std::mutex> turn_at(const void* object) {
    const void* driver = driver_taking_turns;
    return driver != nullptr && object != nullptr && driver_of(object) == driver ? std::unique_lock(drivers_turn)
                                                                                 : std::unique_lock<std::mutex>();
}

const SharedLibrary& loader() {
    static const SharedLibrary library({"libOpenCL.so.1"});
    return library;
}

const Table& cl() {
    static const Table table;
    return table;
}

std::string status_name(cl_int status) {
#define NAMED(code) {code, #code}
    static const auto& names = *new std::map<cl_int, const char*>{
        NAMED(CL_SUCCESS),
        NAMED(CL_DEVICE_NOT_FOUND),
        NAMED(CL_DEVICE_NOT_AVAILABLE),
        NAMED(CL_COMPILER_NOT_AVAILABLE),
        NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
        NAMED(CL_OUT_OF_RESOURCES),
        NAMED(CL_OUT_OF_HOST_MEMORY),
        NAMED(CL_PROFILING_INFO_NOT_AVAILABLE),
        NAMED(CL_MEM_COPY_OVERLAP),
        NAMED(CL_BUILD_PROGRAM_FAILURE),
        NAMED(CL_MAP_FAILURE),
        NAMED(CL_MISALIGNED_SUB_BUFFER_OFFSET),
        NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        NAMED(CL_COMPILE_PROGRAM_FAILURE),
        NAMED(CL_LINKER_NOT_AVAILABLE),
        NAMED(CL_LINK_PROGRAM_FAILURE),
        NAMED(CL_KERNEL_ARG_INFO_NOT_AVAILABLE),
        NAMED(CL_INVALID_VALUE),
        NAMED(CL_INVALID_DEVICE_TYPE),
        NAMED(CL_INVALID_PLATFORM),
        NAMED(CL_INVALID_DEVICE),
        NAMED(CL_INVALID_CONTEXT),
        NAMED(CL_INVALID_QUEUE_PROPERTIES),
        NAMED(CL_INVALID_COMMAND_QUEUE),
        NAMED(CL_INVALID_HOST_PTR),
        NAMED(CL_INVALID_MEM_OBJECT),
        NAMED(CL_INVALID_BINARY),
        NAMED(CL_INVALID_BUILD_OPTIONS),
        NAMED(CL_INVALID_PROGRAM),
        NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
        NAMED(CL_INVALID_KERNEL_NAME),
        NAMED(CL_INVALID_KERNEL_DEFINITION),
        NAMED(CL_INVALID_KERNEL),
        NAMED(CL_INVALID_ARG_INDEX),
        NAMED(CL_INVALID_ARG_VALUE),
        NAMED(CL_INVALID_ARG_SIZE),
        NAMED(CL_INVALID_KERNEL_ARGS),
        NAMED(CL_INVALID_WORK_DIMENSION),
        NAMED(CL_INVALID_WORK_GROUP_SIZE),
        NAMED(CL_INVALID_WORK_ITEM_SIZE),
        NAMED(CL_INVALID_GLOBAL_OFFSET),
        NAMED(CL_INVALID_EVENT_WAIT_LIST),
        NAMED(CL_INVALID_EVENT),
        NAMED(CL_INVALID_OPERATION),
        NAMED(CL_INVALID_BUFFER_SIZE),
        NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
        NAMED(CL_INVALID_PROPERTY),
        NAMED(CL_INVALID_COMPILER_OPTIONS),
        NAMED(CL_INVALID_LINKER_OPTIONS),
        NAMED(CL_INVALID_DEVICE_QUEUE),
        NAMED(CL_MAX_SIZE_RESTRICTION_EXCEEDED),
        NAMED(CL_PLATFORM_NOT_FOUND_KHR),
    };
#undef NAMED
    const auto found = names.find(status);
    return found != names.end() ? found->second : std::to_string(status);
}

void fail(const char* call, cl_int status) {
    const bool no_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
                           status == CL_INVALID_BUFFER_SIZE;
    throw Error(no_memory ? ErrorCode::out_of_memory : ErrorCode::driver,
                fmt::format("{} failed with {}", call, status_name(status)), status_name(status));
}

} // namespace bufscope::backend::opencl
