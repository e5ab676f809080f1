// The table of raw OpenCL calls: traced, and otherwise untouched.
#pragma once

#include "apis/opencl_calls.hpp"
#include "backends/raw.hpp"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <CL/cl_icd.h>

#include <memory>
#include <mutex>

namespace bufscope::backend::opencl {

/// From the loader, or from this offset in the table that `use_table` gave. Null if there is none.
void* find_function(const char* name, std::size_t table_offset);
CallOutcome outcome_of(cl_int status);
[[noreturn]] void fail(const char* call, cl_int status);

/// From now on, calls into this context's driver are made one at a time. Other drivers' calls are not held up.
void serialise_calls(cl_context context);
/// Locks the object's driver, if its calls are serialised.
std::unique_lock<std::mutex> lock_driver_of(const void* object);

/// A call goes to the driver of its first argument; clWaitForEvents alone has a count there.
template <class First, class... Others>
std::unique_lock<std::mutex> lock_for_call(const First& first, const Others&... /*others*/) {
    if constexpr (std::is_pointer_v<First>) {
        return lock_driver_of(first);
    } else {
        return {};
    }
}

template <std::integral Count, class Event>
std::unique_lock<std::mutex> lock_for_call(const Count& count, Event* const& events) {
    return lock_driver_of(count > 0 ? *events : nullptr);
}

template <class Function>
class Entry {
public:
    Entry(const char* name, std::size_t table_offset)
        : name_(name), function_(reinterpret_cast<Function>(find_function(name, table_offset))) {}

    /// Returns the status.
    template <class... Arguments>
    cl_int attempt(const Arguments&... arguments) const {
        return traced(name_, present(), outcome_of, arguments...);
    }
    /// Throws unless the call succeeds.
    template <class... Arguments>
    void operator()(const Arguments&... arguments) const {
        if (const cl_int status = attempt(arguments...); status != CL_SUCCESS) {
            fail(name_, status);
        }
    }
    /// For calls that return an object, and their status through a last argument, which this adds.
    template <class... Arguments>
    auto create(const Arguments&... arguments) const {
        cl_int status = CL_SUCCESS;
        const auto judge = [&](const void* made) {
            return status != CL_SUCCESS ? outcome_of(status)
                   : made != nullptr    ? made_outcome(made, true)
                                        : CallOutcome{CallOutcome::Verdict::failure, "NULL"};
        };
        auto* object = traced(name_, present(), judge, arguments..., &status);
        if (status != CL_SUCCESS) {
            fail(name_, status);
        }
        return object;
    }
    /// For calls without a status.
    template <class... Arguments>
    void* plain(const Arguments&... arguments) const {
        const auto call = [&](const Arguments&... given) -> void* {
            if constexpr (std::is_void_v<decltype(function_(given...))>) {
                present()(given...);
                return nullptr;
            } else {
                return present()(given...);
            }
        };
        return traced(name_, call, [](void* made) { return made_outcome(made, true); }, arguments...);
    }

private:
    auto present() const {
        if (function_ == nullptr) {
            missing_entry(name_);
        }
        return [this](const auto&... arguments) {
            const std::unique_lock<std::mutex> lock = lock_for_call(arguments...);
            return function_(arguments...);
        };
    }

    const char* name_;
    Function function_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
#define BUFSCOPE_CL(name)                                                                                              \
    Entry<decltype(&::cl##name)> name {                                                                                \
        "cl" #name, offsetof(cl_icd_dispatch, cl##name)                                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)

struct Table {
    BUFSCOPE_CL(GetPlatformIDs);
    BUFSCOPE_CL(GetPlatformInfo);
    BUFSCOPE_CL(GetDeviceIDs);
    BUFSCOPE_CL(GetDeviceInfo);
    BUFSCOPE_CL(CreateContext);
    BUFSCOPE_CL(RetainContext);
    BUFSCOPE_CL(ReleaseContext);
    BUFSCOPE_CL(GetContextInfo);
    BUFSCOPE_CL(CreateCommandQueue);
    BUFSCOPE_CL(ReleaseCommandQueue);
    BUFSCOPE_CL(Flush);
    BUFSCOPE_CL(Finish);
    BUFSCOPE_CL(CreateBuffer);
    BUFSCOPE_CL(CreateSubBuffer);
    BUFSCOPE_CL(RetainMemObject);
    BUFSCOPE_CL(ReleaseMemObject);
    BUFSCOPE_CL(GetMemObjectInfo);
    BUFSCOPE_CL(SVMAlloc);
    BUFSCOPE_CL(SVMFree);
    BUFSCOPE_CL(EnqueueWriteBuffer);
    BUFSCOPE_CL(EnqueueReadBuffer);
    BUFSCOPE_CL(EnqueueFillBuffer);
    BUFSCOPE_CL(EnqueueCopyBuffer);
    BUFSCOPE_CL(EnqueueCopyBufferRect);
    BUFSCOPE_CL(EnqueueWriteBufferRect);
    BUFSCOPE_CL(EnqueueReadBufferRect);
    BUFSCOPE_CL(EnqueueMigrateMemObjects);
    BUFSCOPE_CL(EnqueueMarkerWithWaitList);
    BUFSCOPE_CL(EnqueueBarrierWithWaitList);
    BUFSCOPE_CL(EnqueueMapBuffer);
    BUFSCOPE_CL(EnqueueUnmapMemObject);
    BUFSCOPE_CL(GetSupportedImageFormats);
    BUFSCOPE_CL(GetImageInfo);
    BUFSCOPE_CL(CreateImage);
    BUFSCOPE_CL(CreateImage2D);
    BUFSCOPE_CL(CreateImage3D);
    BUFSCOPE_CL(EnqueueWriteImage);
    BUFSCOPE_CL(EnqueueReadImage);
    BUFSCOPE_CL(EnqueueFillImage);
    BUFSCOPE_CL(EnqueueCopyImage);
    BUFSCOPE_CL(EnqueueCopyImageToBuffer);
    BUFSCOPE_CL(EnqueueCopyBufferToImage);
    BUFSCOPE_CL(EnqueueMapImage);
    BUFSCOPE_CL(EnqueueSVMMemcpy);
    BUFSCOPE_CL(EnqueueSVMMemFill);
    BUFSCOPE_CL(EnqueueSVMMap);
    BUFSCOPE_CL(EnqueueSVMUnmap);
    BUFSCOPE_CL(EnqueueNDRangeKernel);
    BUFSCOPE_CL(CreateUserEvent);
    BUFSCOPE_CL(SetUserEventStatus);
    BUFSCOPE_CL(WaitForEvents);
    BUFSCOPE_CL(GetEventInfo);
    BUFSCOPE_CL(GetEventProfilingInfo);
    BUFSCOPE_CL(ReleaseEvent);
    BUFSCOPE_CL(CreateProgramWithSource);
    BUFSCOPE_CL(CreateProgramWithBinary);
    BUFSCOPE_CL(BuildProgram);
    BUFSCOPE_CL(GetProgramBuildInfo);
    BUFSCOPE_CL(ReleaseProgram);
    BUFSCOPE_CL(CreateKernel);
    BUFSCOPE_CL(ReleaseKernel);
    BUFSCOPE_CL(GetKernelInfo);
    BUFSCOPE_CL(GetKernelArgInfo);
    BUFSCOPE_CL(GetKernelWorkGroupInfo);
    BUFSCOPE_CL(CreateSampler);
    BUFSCOPE_CL(ReleaseSampler);
    BUFSCOPE_CL(SetKernelArg);
    BUFSCOPE_CL(SetKernelArgSVMPointer);
};

#undef BUFSCOPE_CL

/// Loads the ICD loader on first use. Throws `unsupported` if there is none.
const Table& cl();

/// Owns one reference. Releasing never throws.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

template <class Handle, class Release>
Owned<Handle> own(Handle handle, const Release& release) {
    return Owned<Handle>(handle, [&release](Handle owned) { release.attempt(owned); });
}

/// A clGet…Info of fixed size.
template <class T, class Query, class... Keys>
T query(const Query& entry, Keys... keys) {
    T value{};
    entry(keys..., sizeof value, &value, nullptr);
    return value;
}

/// The same for a question that a driver need not know.
template <class T, class Query, class... Keys>
std::optional<T> try_query(const Query& entry, Keys... keys) {
    T value{};
    return entry.attempt(keys..., sizeof value, &value, nullptr) == CL_SUCCESS ? std::optional(value) : std::nullopt;
}

template <class Query, class... Keys>
std::string query_text(const Query& entry, Keys... keys) {
    std::size_t size = 0;
    entry(keys..., 0, nullptr, &size);
    std::vector<char> text(size + 1);
    entry(keys..., size, text.data(), nullptr);
    return text.data();
}

} // namespace bufscope::backend::opencl
