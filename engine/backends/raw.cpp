#include "backends/raw.hpp"

#include "core/errors.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <span>

namespace bufscope::backend {

SharedLibrary::SharedLibrary(const std::vector<std::string>& names) {
    std::string first_error;
    for (const std::string& name : names) {
        Witnessed loading("dlopen", {RawValue{}}); // It runs the library's constructors.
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

std::string pointer_text(const void* pointer) {
    return pointer == nullptr ? "NULL" : fmt::format("{}", pointer);
}

Shown<const std::size_t> shown_sizes(const std::size_t* sizes, std::size_t count) {
    const auto show = [](const std::size_t* first, std::size_t length) {
        return first == nullptr ? std::string("NULL")
                                : fmt::format("(size_t[]){{{}}}", fmt::join(first, first + length, ", "));
    };
    return {sizes, show, count};
}

Shown<const void> shown_bytes(const void* bytes, std::size_t count) {
    const auto show = [](const void* first, std::size_t length) {
        return fmt::format("(uint8_t[]){{{}}}",
                           fmt::join(std::span(static_cast<const std::uint8_t*>(first), length), ","));
    };
    return {bytes, show, count};
}

void missing_entry(const char* name) {
    refuse(ErrorCode::unsupported, "the installed driver library has no {}: update it", name);
}

} // namespace bufscope::backend
