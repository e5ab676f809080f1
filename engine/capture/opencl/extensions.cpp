// An extension's functions go straight to the driver. Many programs look them up and never call them, so the capture
// has a gap only from the first call on.
#include "capture/opencl/layer.hpp"

namespace bufscope::capture::opencl {
namespace {

struct Extension {
    std::string name;
    void* address = nullptr;
    bool makes_memory = false;
};

constexpr std::size_t most_extensions = 64;
/// Entries are added under the state's lock, and never change.
std::array<const Extension*, most_extensions> extensions;

void note_hidden(const Extension& extension) {
    const auto lock = lock_state();
    state().extensions_make_memory |= extension.makes_memory;
    state().recorder.gap("the program used " + extension.name + ", whose calls are not captured", true);
}

template <std::size_t>
using Word = std::uintptr_t;

/// These functions take only integers and pointers, and at most 16. In Linux's calling conventions, a function does not
/// mind being given more.
template <std::size_t Slot, std::size_t... Each>
std::uintptr_t relay_extension(Word<Each>... words) {
    note_hidden(*extensions[Slot]);
    return reinterpret_cast<std::uintptr_t (*)(Word<Each>...)>(extensions[Slot]->address)(words...);
}

template <std::size_t... Slots>
constexpr auto extension_relays(std::index_sequence<Slots...> /*slots*/) {
    return std::array{&relay_extension<Slots, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15>...};
}

void* watch_extension(const char* name, void* address) {
    const std::string_view function = name != nullptr && address != nullptr ? name : "";
    const auto has = [&](std::string_view part) { return function.find(part) != std::string_view::npos; };
    const bool makes_memory = !has("clGet") && !has("CommandBuffer") &&
                              (has("Alloc") || has("Import") || (has("Create") && (has("Buffer") || has("Image"))));
    if (!makes_memory && !has("clEnqueue")) {
        return address;
    }
    static constexpr auto relays = extension_relays(std::make_index_sequence<most_extensions>());
    const Extension extension{std::string(function), address, makes_memory};
    auto lock = lock_state();
    for (std::size_t slot = 0; slot < most_extensions; ++slot) {
        extensions[slot] = extensions[slot] != nullptr ? extensions[slot] : new Extension(extension);
        if (extensions[slot]->address == address) {
            return reinterpret_cast<void*>(relays[slot]);
        }
    }
    lock.unlock();
    note_hidden(extension);
    return address;
}

} // namespace

void hook_extensions(cl_icd_dispatch& table) {
    table.clGetExtensionFunctionAddress = [](const char* name) {
        return watch_extension(name, next.clGetExtensionFunctionAddress(name));
    };
    table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
        return watch_extension(name, next.clGetExtensionFunctionAddressForPlatform(platform, name));
    };
}

} // namespace bufscope::capture::opencl
