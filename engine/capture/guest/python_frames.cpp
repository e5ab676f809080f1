// The frames are read straight from CPython's structures, and without the GIL. A thread's own frames cannot change
// while it is in a call, and taking the GIL there could deadlock, since the caller may hold an allocator's lock.
#include "capture/guest/python_frames.hpp"

#include "capture/guest/recorder.hpp"
#include "capture/guest/symbol.hpp"

#include <cstring>

namespace bufscope::capture::guest {
namespace {

/// Offsets in bytes, from the headers of each version's 64-bit build with a GIL. They do not change within a version.
struct PythonLayout {
    static constexpr int absent = -1;

    std::string_view version;
    int top_frame, through;                       ///< In a thread's state, and then in its C frame if it has one.
    int caller, code, instruction, locals, owner; ///< In a frame.
    int file, name, bytecode;                     ///< In a code object.
    int instruction_bytes = 0;                    ///< If `instruction` is an index, and not an address.
};

constexpr int absent = PythonLayout::absent;
constexpr std::array<PythonLayout, 7> python_layouts{{
    {"3.9.", 24, absent, 24, 32, 104, 360, absent, 104, 112, absent, 1},
    {"3.10.", 24, absent, 24, 32, 96, 352, absent, 104, 112, absent, 2},
    {"3.11.", 56, 8, 48, 32, 56, 72, 69, 112, 120, 184},
    {"3.12.", 56, 0, 8, 0, 56, 72, 70, 112, 120, 192},
    {"3.13.", 72, absent, 8, 0, 56, 72, 70, 112, 120, 200},
    {"3.14.", 72, absent, 8, 0, 56, 80, 74, 112, 120, 208},
    {"3.15.", 72, absent, 8, 0, 56, 80, 74, 112, 120, 208},
}};

template <class T>
T member_at(const char* object, int offset) {
    T value;
    std::memcpy(static_cast<void*>(&value), object + offset, sizeof value);
    return value;
}

/// Since 3.14 a reference on the stack has flags in its low bits.
const char* object_at(const char* object, int offset) {
    return reinterpret_cast<const char*>(member_at<std::uintptr_t>(object, offset) & ~std::uintptr_t{7});
}

/// None of these functions needs the GIL.
struct Interpreter {
    const char* (*version)() = Symbol{"Py_GetVersion"};
    int (*is_initialized)() = Symbol{"Py_IsInitialized"};
    const char* (*thread_state)() = Symbol{"PyGILState_GetThisThreadState"};
    int (*line_at)(const char*, int) = Symbol{"PyCode_Addr2Line"};
    std::ptrdiff_t (*length)(const char*) = Symbol{"PyUnicode_GetLength"};
    std::uint32_t (*character)(const char*, std::ptrdiff_t) = Symbol{"PyUnicode_ReadChar"};
    const PythonLayout* layout = layout_of(version != nullptr ? version() : "");

    static const PythonLayout* layout_of(std::string_view text) {
        const auto* known =
            std::ranges::find_if(python_layouts, [&](const auto& each) { return text.starts_with(each.version); });
        return known != python_layouts.end() && text.find("free-threading") == text.npos ? known : nullptr;
    }

    /// Python's own functions for this allocate, and so need the GIL.
    std::string utf8(const char* text) const {
        std::string bytes;
        for (std::ptrdiff_t i = 0, end = length(text); i < end; ++i) {
            const std::uint32_t c = character(text, i);
            const bool is_byte = c < 0x80 || (c >= 0xdc80 && c <= 0xdcff); // A path's bytes that were not UTF-8.
            const unsigned more = is_byte ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
            bytes += static_cast<char>(more == 0 ? c : 0xff80U >> more | c >> 6 * more);
            for (unsigned left = more; left > 0; --left) {
                bytes += static_cast<char>(0x80U | (c >> 6 * (left - 1) & 0x3fU));
            }
        }
        return bytes;
    }
};

const Interpreter& interpreter() {
    static const Interpreter functions;
    return functions;
}

/// A code object may take the address of one that was freed, but hardly with the same two strings.
struct CodePlace {
    const char *code, *file, *name;
    std::ptrdiff_t offset_bytes;

    friend auto operator<=>(const CodePlace&, const CodePlace&) = default;
};

const PythonStack* intern_python_stack(std::span<const CodePlace> places) {
    static auto* const stacks = new boost::unordered_flat_map<std::uint64_t, const PythonStack*>;
    static auto* const frames = new std::map<CodePlace, Frame>;
    static std::mutex mutex;
    const std::uint64_t hash = hash_of({reinterpret_cast<const char*>(places.data()), places.size_bytes()});
    const std::scoped_lock lock(mutex);
    const PythonStack*& known = (*stacks)[hash];
    if (known != nullptr) {
        return known;
    }
    PythonStack& stack = *new PythonStack;
    for (const CodePlace& place : places) {
        Frame& frame = (*frames)[place];
        if (frame.file.empty()) {
            const int line = interpreter().line_at(place.code, static_cast<int>(place.offset_bytes));
            frame = {interpreter().utf8(place.name), interpreter().utf8(place.file),
                     static_cast<std::uint64_t>(std::max(line, 0))};
        }
        if (frame.function == "_wrapped_call_impl" && frame.file.ends_with("torch/nn/modules/module.py")) {
            stack.layer_calls.push_back(stack.frames.size());
        }
        stack.in_gradient_scaler = stack.in_gradient_scaler || frame.file.ends_with("/amp/grad_scaler.py");
        stack.frames.push_back(&frame);
    }
    return known = &stack;
}

} // namespace

const void* python_address() {
    return reinterpret_cast<const void*>(interpreter().thread_state);
}

bool python_is_unknown() {
    return interpreter().version != nullptr && interpreter().layout == nullptr;
}

PythonPosition python_position(const PythonPosition& caller) {
    constexpr std::size_t most_frames = 256;
    constexpr char first_owner_without_code = 3;
    const Interpreter& python = interpreter();
    const char* thread = python.layout != nullptr && python.is_initialized() != 0 ? python.thread_state() : nullptr;
    if (thread == nullptr) {
        return {};
    }
    const PythonLayout& at = *python.layout;
    std::array<CodePlace, most_frames> places;
    std::array<const char*, most_frames> frames;
    std::size_t count = 0;
    const char* top = object_at(thread, at.top_frame);
    top = top != nullptr && at.through != absent ? object_at(top, at.through) : top;
    if (top == caller.top_frame) {
        return caller;
    }
    for (const char* frame = top; frame != nullptr && count < most_frames; frame = object_at(frame, at.caller)) {
        if (at.owner == absent || frame[at.owner] < first_owner_without_code) {
            const char* code = object_at(frame, at.code);
            places[count] = {code, object_at(code, at.file), object_at(code, at.name),
                             at.bytecode == absent
                                 ? member_at<int>(frame, at.instruction) * at.instruction_bytes
                                 : member_at<const char*>(frame, at.instruction) - code - at.bytecode};
            frames[count++] = frame;
        }
    }
    if (count == 0) {
        return {};
    }
    const PythonStack* stack = intern_python_stack(std::span(places).first(count));
    if (stack->layer_calls.empty()) {
        return {.stack = stack, .top_frame = top};
    }
    return {stack, object_at(frames[stack->layer_calls.front()], at.locals), // Its first local is `self`.
            object_at(frames[stack->layer_calls.back()], at.locals), top};
}

} // namespace bufscope::capture::guest
