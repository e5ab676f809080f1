// What only Python's objects can tell. No Python code is run, since `torch.compile` would try to compile it.
#include "capture/torch/torch.hpp"

#include <set>

namespace bufscope::capture::cuda::torch {
namespace {

/// Every object begins like this. A weak reference goes on with its target, which becomes None when that dies.
struct PyObject {
    std::uintptr_t references;
    PyObject* type;
    const PyObject* weak_target;
};

struct PythonApi {
    int (*take_lock)() = guest::Symbol{"PyGILState_Ensure"};
    void (*give_lock)(int) = guest::Symbol{"PyGILState_Release"};
    void (*take_error)(PyObject**, PyObject**, PyObject**) = guest::Symbol{"PyErr_Fetch"};
    void (*restore_error)(PyObject*, PyObject*, PyObject*) = guest::Symbol{"PyErr_Restore"};
    void (*clear_error)() = guest::Symbol{"PyErr_Clear"};
    void (*drop)(PyObject*) = guest::Symbol{"Py_DecRef"};
    PyObject* (*attribute)(const PyObject*, const char*) = guest::Symbol{"PyObject_GetAttrString"};
    PyObject* (*item)(const PyObject*, const char*) = guest::Symbol{"PyMapping_GetItemString"};
    int (*next_entry)(PyObject*, std::ptrdiff_t*, PyObject**, PyObject**) = guest::Symbol{"PyDict_Next"};
    const char* (*utf8)(PyObject*) = guest::Symbol{"PyUnicode_AsUTF8"};
    PyObject* (*weak_reference)(const PyObject*, PyObject*) = guest::Symbol{"PyWeakref_NewRef"};
    PyObject* (*top_frame)() = guest::Symbol{"PyEval_GetFrame"};
    std::ptrdiff_t (*tuple_size)(PyObject*) = guest::Symbol{"PyTuple_Size"};
    PyObject* (*tuple_item)(PyObject*, std::ptrdiff_t) = guest::Symbol{"PyTuple_GetItem"};
    int (*is_subtype)(PyObject*, PyObject*) = guest::Symbol{"PyType_IsSubtype"};
    void* (*as_address)(PyObject*) = guest::Symbol{"PyLong_AsVoidPtr"};
};

const PythonApi& python() {
    static const PythonApi functions;
    return functions;
}

/// Holds the GIL, and keeps an exception that is on its way.
class InPython {
public:
    InPython() : lock_(python().take_lock()) { python().take_error(&type_, &value_, &trace_); }
    ~InPython() {
        python().restore_error(type_, value_, trace_);
        python().give_lock(lock_);
    }
    InPython(const InPython&) = delete;
    InPython& operator=(const InPython&) = delete;

private:
    int lock_;
    PyObject *type_ = nullptr, *value_ = nullptr, *trace_ = nullptr;
};

using Owned = std::unique_ptr<PyObject, void (*)(PyObject*)>;

/// Null if the call failed, whose exception is then dropped.
Owned owned(PyObject* result) {
    python().clear_error();
    return {result, python().drop};
}

Owned attribute_of(const PyObject* object, const char* name) {
    return owned(object != nullptr ? python().attribute(object, name) : nullptr);
}

std::string text_of(PyObject* text) {
    const char* bytes = text != nullptr ? python().utf8(text) : nullptr;
    python().clear_error();
    return bytes != nullptr ? bytes : "?";
}

struct KnownLayers {
    std::mutex mutex;
    boost::unordered_flat_map<const void*, std::pair<Layer, PyObject*>> by_module; ///< With a weak reference to it.
    std::set<Frame> frames;
};

KnownLayers& layers() {
    static auto* const known = new KnownLayers;
    return *known;
}

/// As `named_modules` names them, but the outermost has its class's name.
void name_modules(const PyObject* outermost) {
    std::vector<std::pair<const PyObject*, std::string>> found{{outermost, ""}};
    std::set<const PyObject*> seen{outermost};
    for (std::size_t next = 0; next < found.size(); ++next) {
        const Owned children = attribute_of(found[next].first, "_modules");
        const std::string prefix = next == 0 ? "" : found[next].second + ".";
        PyObject *name = nullptr, *child = nullptr;
        for (std::ptrdiff_t at = 0; children && python().next_entry(children.get(), &at, &name, &child) != 0;) {
            if (seen.insert(child).second) {
                found.emplace_back(child, prefix + text_of(name));
            }
        }
    }
    found[0].second = text_of(attribute_of(outermost->type, "__name__").get());
    for (const auto& [module, name] : found) {
        Owned weak = owned(python().weak_reference(module, nullptr));
        const std::scoped_lock lock(layers().mutex);
        if (weak) {
            auto& [layer, reference] = layers().by_module[module];
            layer = {&*layers().frames.insert({.function = name, .file = "", .sort = Frame::Sort::layer}).first,
                     module == outermost ? found.size() : 1};
            weak.reset(std::exchange(reference, weak.release()));
        }
    }
}

bool launches_triton(const guest::PythonStack* stack) {
    return stack != nullptr && (stack->frames[0]->file.find("/triton/") != std::string::npos ||
                                stack->frames[0]->file.find("/_inductor/") != std::string::npos);
}

} // namespace

Layer layer_of(const void* module) {
    if (module == nullptr) {
        return {};
    }
    const std::scoped_lock lock(layers().mutex);
    const auto found = layers().by_module.find(module);
    return found != layers().by_module.end() && found->second.second->weak_target == module ? found->second.first
                                                                                            : Layer{};
}

const Frame* name_layer(const guest::PythonPosition& position) {
    const Frame* known = layer_of(position.innermost_layer).frame;
    if (position.innermost_layer == nullptr ||
        (known != nullptr && layer_of(position.outermost_layer).frame != nullptr)) {
        return known;
    }
    // A module that was made after its parent's first call is found by naming the outermost again. One that is not
    // that module's descendant gets its own name.
    const InPython in_python;
    if (layer_of(position.outermost_layer).size != 1) {
        name_modules(static_cast<const PyObject*>(position.outermost_layer));
    }
    if (layer_of(position.innermost_layer).frame == nullptr) {
        name_modules(static_cast<const PyObject*>(position.innermost_layer));
    }
    return layer_of(position.innermost_layer).frame;
}

std::vector<View> tensors_given_by_python() {
    constexpr int nearest_frames = 4;
    DescribeTensor* describe = tensor_describer();
    const guest::PythonPosition position = describe != nullptr ? guest::python_position() : guest::PythonPosition{};
    if (!launches_triton(position.stack)) {
        return {};
    }
    static void* const bindings = guest::loaded_library("libtorch_python.so");
    static PyObject** const tensor_class = guest::Symbol{"THPVariableClass", bindings};
    name_layer(position);
    std::vector<View> views;
    {
        const InPython in_python;
        Owned caller(nullptr, python().drop);
        const PyObject* frame = tensor_class != nullptr ? python().top_frame() : nullptr;
        for (int depth = 0; frame != nullptr && views.empty() && depth < nearest_frames; ++depth) {
            const Owned locals = attribute_of(frame, "f_locals");
            const Owned arguments = owned(locals ? python().item(locals.get(), "args") : nullptr);
            for (std::ptrdiff_t i = 0; arguments && i < python().tuple_size(arguments.get()); ++i) {
                const PyObject* argument = python().tuple_item(arguments.get(), i);
                const Owned tensor = attribute_of(
                    python().is_subtype(argument->type, *tensor_class) != 0 ? argument : nullptr, "_cdata");
                if (View view; tensor && describe(python().as_address(tensor.get()), view) && view.address != 0) {
                    views.push_back(view);
                }
            }
            python().clear_error();
            caller = attribute_of(frame, "f_back");
            frame = caller.get();
        }
    }
    const auto lock = lock_state();
    std::ranges::for_each(views, note_tensor);
    return views;
}

} // namespace bufscope::capture::cuda::torch
