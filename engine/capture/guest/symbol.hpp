#pragma once

#include <dlfcn.h>

namespace bufscope::capture::guest {

/// It converts to the address of what has this name in a library, or in the program. That is null if there is none.
struct Symbol {
    template <class T>
    operator T*() const {
        return reinterpret_cast<T*>(dlsym(library, name));
    }

    const char* name;
    void* library = RTLD_DEFAULT;
};

/// Null unless the program has loaded it.
inline void* loaded_library(const char* name) {
    return dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
}

} // namespace bufscope::capture::guest
