#include "backends/opencl/raw.hpp"

#include "backends/backends.hpp"
#include "core/errors.hpp"

#include <atomic>

namespace bufscope::backend::opencl {
namespace {

/// By cl_khr_icd, every object begins with the address of its driver's table of calls.
const void* driver_of(const void* object) {
    return *static_cast<const void* const*>(object);
}

std::atomic<const void*> serialised_driver;
std::mutex serialised_driver_mutex;
std::atomic<const void*> given_table;

} // namespace

void serialise_calls(cl_context context) {
    serialised_driver = driver_of(context);
}

std::unique_lock<std::mutex> lock_driver_of(const void* object) {
    const void* driver = serialised_driver;
    return driver != nullptr && object != nullptr && driver_of(object) == driver
               ? std::unique_lock(serialised_driver_mutex)
               : std::unique_lock<std::mutex>();
}

void use_table(const void* table) {
    given_table = table;
}

void* find_function(const char* name, std::size_t table_offset) {
    if (const void* table = given_table) {
        return static_cast<void* const*>(table)[table_offset / sizeof(void*)];
    }
    static const SharedLibrary library({std::string(apis::opencl.loader->library)});
    return library.find(name);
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
