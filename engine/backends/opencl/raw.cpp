#include "backends/opencl/raw.hpp"

#include "core/errors.hpp"

#include <atomic>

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

CallOutcome outcome_of(cl_int status) {
    return status_outcome(status, apis::opencl_status_name(status));
}

void fail(const char* call, cl_int status) {
    const bool no_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
                           status == CL_INVALID_BUFFER_SIZE;
    const std::string name = apis::opencl_status_name(status);
    throw Error(no_memory ? ErrorCode::out_of_memory : ErrorCode::driver, fmt::format("{} failed with {}", call, name),
                name);
}

} // namespace bufscope::backend::opencl
