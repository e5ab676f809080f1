// Reads the calling thread's Python frames through functions that every CPython since 3.9 exports. They need the GIL,
// which the thread holds, or has only let go of for the length of this call.
#include "capture/guest/stacks.hpp"

#include <dlfcn.h>

#include <map>
#include <mutex>

namespace bufscope::capture::guest {
namespace {

struct PyObject;

/// It converts to the address of the function of this name, and notes if there is none.
struct PythonSymbol {
    template <class Function>
    operator Function*() const {
        void* address = dlsym(RTLD_DEFAULT, name);
        all_found = all_found && address != nullptr;
        return reinterpret_cast<Function*>(address);
    }

    const char* name;
    bool& all_found;
};

struct Python {
    bool present = true;
    int (*is_initialized)() = PythonSymbol{"Py_IsInitialized", present};
    void* (*thread_state)() = PythonSymbol{"PyGILState_GetThisThreadState", present};
    int (*take_lock)() = PythonSymbol{"PyGILState_Ensure", present};
    void (*give_lock)(int) = PythonSymbol{"PyGILState_Release", present};
    PyObject* (*top_frame)(void*) = PythonSymbol{"PyThreadState_GetFrame", present};
    PyObject* (*caller)(PyObject*) = PythonSymbol{"PyFrame_GetBack", present};
    PyObject* (*code)(PyObject*) = PythonSymbol{"PyFrame_GetCode", present};
    int (*line)(PyObject*) = PythonSymbol{"PyFrame_GetLineNumber", present};
    PyObject* (*attribute)(PyObject*, const char*) = PythonSymbol{"PyObject_GetAttrString", present};
    const char* (*utf8)(PyObject*) = PythonSymbol{"PyUnicode_AsUTF8", present};
    void (*drop)(PyObject*) = PythonSymbol{"Py_DecRef", present};
    void (*take_error)(PyObject**, PyObject**, PyObject**) = PythonSymbol{"PyErr_Fetch", present};
    void (*restore_error)(PyObject*, PyObject*, PyObject*) = PythonSymbol{"PyErr_Restore", present};

    std::string text_of(PyObject* object, const char* name) const {
        PyObject* value = attribute(object, name);
        const char* text = value != nullptr ? utf8(value) : nullptr;
        std::string copy = text != nullptr ? text : "";
        drop(value);
        return copy;
    }
};

const Python& python() {
    static const Python functions;
    return functions;
}

/// It keeps a reference to each code object that it has seen, so that no other takes its address.
Frame* known_frame(PyObject* frame) {
    static auto* const known = new std::map<std::pair<PyObject*, int>, Frame>;
    static std::mutex mutex; // For a Python without a GIL.
    const std::pair place(python().code(frame), python().line(frame));
    std::unique_lock lock(mutex);
    if (const auto found = known->find(place); found != known->end()) {
        lock.unlock();
        python().drop(place.first);
        return &found->second;
    }
    lock.unlock();
    Frame described{python().text_of(place.first, "co_name"), python().text_of(place.first, "co_filename"),
                    static_cast<std::uint64_t>(std::max(place.second, 0))};
    lock.lock();
    return &known->try_emplace(place, std::move(described)).first->second;
}

} // namespace

const void* python_address() {
    return reinterpret_cast<const void*>(python().take_lock);
}

std::size_t take_python_frames(std::span<void*> frames) {
    const Python& api = python();
    if (!api.present || api.is_initialized() == 0 || api.thread_state() == nullptr) {
        return 0;
    }
    const int lock = api.take_lock();
    std::array<PyObject*, 3> error{}; // An object may be released while an exception is on its way.
    api.take_error(error.data(), &error[1], &error[2]);
    std::size_t count = 0;
    for (PyObject* frame = api.top_frame(api.thread_state()); frame != nullptr;) {
        frames[count++] = known_frame(frame);
        PyObject* next = count < frames.size() ? api.caller(frame) : nullptr;
        api.drop(frame);
        frame = next;
    }
    api.restore_error(error[0], error[1], error[2]);
    api.give_lock(lock);
    return count;
}

} // namespace bufscope::capture::guest
