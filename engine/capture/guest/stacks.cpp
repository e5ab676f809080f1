#include "capture/guest/stacks.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <climits>
#include <cstdlib>

namespace bufscope::capture::guest {
namespace {

using Unwinder = int (*)(void**, int);

/// libunwind remembers each frame's layout, which makes it ten times as fast as the C library. It is opened privately,
/// since it also defines the functions that C++ exceptions use.
Unwinder find_unwinder() {
    void* library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    void* function = library != nullptr ? dlsym(library, "unw_backtrace") : nullptr;
    return function != nullptr ? reinterpret_cast<Unwinder>(function) : backtrace;
}

const link_map* module_of(const void* address) {
    Dl_info info;
    void* module = nullptr;
    return dladdr1(address, &info, &module, RTLD_DL_LINKMAP) != 0 ? static_cast<const link_map*>(module) : nullptr;
}

std::string real_path(const char* path) {
    std::array<char, PATH_MAX> resolved{};
    return realpath(path, resolved.data()) != nullptr ? resolved.data() : path;
}

} // namespace

std::string program_path() {
    return real_path("/proc/self/exe");
}

RawStack::RawStack() {
    static const Unwinder unwind = find_unwinder();
    native_ = static_cast<std::size_t>(unwind(frames_.data(), max_frames));
    python_ = take_python_frames(std::span(frames_).subspan(native_, max_frames));
}

Stack RawStack::describe() const {
    const link_map* own = module_of(reinterpret_cast<const void*>(&program_path));
    const link_map* interpreter = python_ != 0 ? module_of(python_address()) : nullptr;
    Stack stack;
    for (void* frame : std::span(frames_).first(native_)) {
        const char* call = static_cast<const char*>(frame) - 1; // A return address may be on the next line.
        const link_map* module = module_of(call);
        if (module != nullptr && module == interpreter) {
            break;
        }
        const std::string_view name = module != nullptr ? module->l_name : "";
        if (module != nullptr && module != own && !(stack.frames.empty() && name.find("/libOpenCL") != name.npos)) {
            stack.frames.push_back({.module = name.empty() ? program_path() : real_path(module->l_name),
                                    .offset = reinterpret_cast<std::uintptr_t>(call) - module->l_addr});
        }
    }
    for (void* frame : std::span(frames_).subspan(native_, python_)) {
        stack.frames.push_back(*static_cast<const Frame*>(frame));
    }
    return stack;
}

} // namespace bufscope::capture::guest
