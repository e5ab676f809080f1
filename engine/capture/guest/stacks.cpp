#include "capture/guest/stacks.hpp"

#include "capture/guest/symbol.hpp"

#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <map>
#include <utility>

namespace bufscope::capture::guest {
namespace {

using Unwinder = int (*)(void**, int);

/// libunwind remembers each frame's layout, which makes it ten times as fast as the C library. It is opened privately,
/// since it also defines the functions that C++ exceptions use.
Unwinder find_unwinder() {
    void* library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    const Unwinder function = library != nullptr ? Unwinder(Symbol{"unw_backtrace", library}) : nullptr;
    return function != nullptr ? function : backtrace;
}

/// `dladdr` would also search all the module's symbols.
const link_map* module_of(const void* address) {
    dl_find_object found{};
    return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

std::string real_path(const char* path) {
    std::array<char, PATH_MAX> resolved{};
    return realpath(path, resolved.data()) != nullptr ? resolved.data() : path;
}

/// The libraries that lie between the program's call and the guest.
bool passes_calls_on(std::string_view path) {
    return std::ranges::any_of(std::array{"/libOpenCL", "/libcupti.", "/libcuda.", "/libcudart"},
                               [&](const char* name) { return path.find(name) != path.npos; });
}

} // namespace

std::string program_path() {
    return real_path("/proc/self/exe");
}

RawStack::RawStack() : surroundings_(surroundings()) {
    static const Unwinder unwind = find_unwinder();
    count_ = static_cast<std::size_t>(unwind(returns_.data(), max_native_frames));
}

bool RawStack::passes_through(std::string_view library) const {
    return std::ranges::any_of(std::span(returns_).first(count_), [&](const void* address) {
        const link_map* module = module_of(address);
        return module != nullptr && std::string_view(module->l_name).find(library) != std::string_view::npos;
    });
}

Stack RawStack::describe() const {
    const link_map* own = module_of(reinterpret_cast<const void*>(&program_path));
    const link_map* interpreter = surroundings_.python != nullptr ? module_of(python_address()) : nullptr;
    std::map<const link_map*, std::string> paths;
    Stack stack;
    for (void* address : std::span(returns_).first(count_)) {
        const char* call = static_cast<const char*>(address) - 1; // A return address may be on the next line.
        const link_map* module = module_of(call);
        if (module != nullptr && module == interpreter) {
            break;
        }
        if (module != nullptr && module != own && !(stack.frames.empty() && passes_calls_on(module->l_name))) {
            std::string& path = paths[module];
            if (path.empty()) {
                path = *module->l_name == '\0' ? program_path() : real_path(module->l_name);
            }
            stack.frames.push_back({.module = path, .offset = reinterpret_cast<std::uintptr_t>(call) - module->l_addr});
        }
    }
    for (const Frame* operation : surroundings_.operations) {
        if (operation != nullptr) {
            stack.frames.push_back(*operation);
        }
    }
    const Frame* layer = surroundings_.layer;
    for (const PythonStack* python : {surroundings_.python, surroundings_.forward}) {
        for (std::size_t i = 0; python != nullptr && i < python->frames.size(); ++i) {
            if (layer != nullptr && !python->layer_calls.empty() && i == python->layer_calls.front()) {
                stack.frames.push_back(*std::exchange(layer, nullptr));
            }
            stack.frames.push_back(*python->frames[i]);
        }
    }
    return stack;
}

} // namespace bufscope::capture::guest
