#include "backends/raw.hpp"

#include "core/errors.hpp"

#include <dlfcn.h>

namespace bufscope::backend {

SharedLibrary::SharedLibrary(const std::vector<std::string>& names) {
    std::string first_error;
    for (const std::string& name : names) {
        RecordedCall loading("dlopen", {CallValue{}}); // It runs the library's constructors.
        handle_ = loading.returns(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL));
        if (handle_ != nullptr) {
            return;
        }
        first_error = first_error.empty() ? dlerror() : first_error;
    }
    throw Error(ErrorCode::unsupported, first_error);
}

void* SharedLibrary::find(const char* symbol) const {
    return dlsym(handle_, symbol);
}

CallArgument call_argument(const Shown<const std::size_t>& sizes) {
    if (sizes.pointer == nullptr) {
        return {raw_value(sizes)};
    }
    return {raw_value(sizes), std::vector<std::uint64_t>(sizes.pointer, sizes.pointer + sizes.count)};
}

CallArgument call_argument(const Shown<const void>& bytes) {
    const auto* first = static_cast<const std::uint8_t*>(bytes.pointer);
    return {raw_value(bytes), std::vector(first, first + bytes.count)};
}

CallOutcome status_outcome(int status, std::string name) {
    return {status == 0 ? CallOutcome::Verdict::success : CallOutcome::Verdict::failure, std::move(name)};
}

CallOutcome made_outcome(const void* address, bool succeeded) {
    return {succeeded ? CallOutcome::Verdict::success : CallOutcome::Verdict::failure, "",
            reinterpret_cast<std::uintptr_t>(address)};
}

void missing_entry(const char* name) {
    refuse(ErrorCode::unsupported, "the installed driver library has no {}: update it", name);
}

} // namespace bufscope::backend
