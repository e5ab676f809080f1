#include "capture/guest/stacks.hpp"

#include "capture/guest/recorder.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <map>
#include <utility>

namespace bufscope::capture::guest {
namespace {

/// `dladdr` would also search all the module's symbols.
const link_map* module_of(std::uintptr_t address) {
    dl_find_object found{};
    return _dl_find_object(reinterpret_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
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

struct Unwinding {
    std::vector<ReturnAddress>& returns;
    const link_map* interpreter;
    const std::uintptr_t* last_top = nullptr;
};

_Unwind_Reason_Code add_return(_Unwind_Context* context, void* argument) {
    constexpr std::size_t most_frames = 64;
    constexpr std::ptrdiff_t largest_frame_words = 1 << 17;
    Unwinding& state = *static_cast<Unwinding*>(argument);
    ReturnAddress found{nullptr, _Unwind_GetIP(context)};
    // The address lies in the frame of the function that was called, on x86-64 at its very top. A signal's handler may
    // have a stack of its own.
    const auto* top = reinterpret_cast<const std::uintptr_t*>(_Unwind_GetCFA(context));
    const std::uintptr_t* bottom = std::exchange(state.last_top, top);
    for (const std::uintptr_t* word = top;
         bottom != nullptr && top - bottom < largest_frame_words && word > bottom && found.place == nullptr;) {
        found.place = *--word == found.address ? word : nullptr;
    }
    if (found.address != 0 && bottom != nullptr) {
        state.returns.push_back(found);
    }
    const bool is_last = state.returns.size() == most_frames ||
                         (state.interpreter != nullptr && module_of(found.address) == state.interpreter);
    return is_last ? _URC_END_OF_STACK : _URC_NO_REASON;
}

const link_map* interpreter_of(const Surroundings& around) {
    return around.python != nullptr ? module_of(reinterpret_cast<std::uintptr_t>(python_address())) : nullptr;
}

std::uint64_t combined(std::uint64_t key, std::uint64_t more) {
    const std::array both{key, more};
    return hash_of({reinterpret_cast<const char*>(both.data()), sizeof both});
}

} // namespace

std::uint64_t KnownStacks::find(std::uint64_t& key) const {
    for (auto known = by_key_.find(key); known != by_key_.end(); known = by_key_.find(key)) {
        const std::vector<ReturnAddress>& returns = known->second.returns;
        const auto other =
            std::ranges::find_if(returns, [](const ReturnAddress& each) { return *each.place != each.address; });
        if (other == returns.end()) {
            return known->second.hash;
        }
        key = combined(key + static_cast<std::uint64_t>(other - returns.begin()), *other->place);
    }
    return 0;
}

void KnownStacks::add(std::uint64_t key, const RawStack& stack, const void* innermost) {
    constexpr std::size_t most_stacks = 1 << 17; // Each new thread brings new ones.
    if (by_key_.size() == most_stacks) {
        by_key_.clear();
    }
    if (std::ranges::all_of(stack.returns(), &ReturnAddress::place)) {
        Known known{stack.native_hash(), {}};
        std::ranges::copy_if(stack.returns(), std::back_inserter(known.returns),
                             [&](const ReturnAddress& each) { return each.place >= innermost; });
        by_key_.try_emplace(key, std::move(known));
    }
}

std::string program_path() {
    return real_path("/proc/self/exe");
}

RawStack::RawStack(const Surroundings& around) : surroundings_(around) {
    Unwinding state{returns_, interpreter_of(around)};
    _Unwind_Backtrace(add_return, &state);
}

std::uint64_t RawStack::native_hash() const {
    std::uint64_t hash = 1;
    for (const ReturnAddress& each : returns_) {
        hash = combined(hash, each.address);
    }
    return hash;
}

bool RawStack::passes_through(std::string_view library) const {
    return std::ranges::any_of(returns_, [&](const ReturnAddress& each) {
        const link_map* module = module_of(each.address);
        return module != nullptr && std::string_view(module->l_name).find(library) != std::string_view::npos;
    });
}

Stack RawStack::describe() const {
    const link_map* own = module_of(reinterpret_cast<std::uintptr_t>(&program_path));
    const link_map* interpreter = interpreter_of(surroundings_);
    std::map<const link_map*, std::string> paths;
    Stack stack;
    for (const ReturnAddress& each : returns_) {
        const std::uintptr_t call = each.address - 1; // A return address may be on the next line.
        const link_map* module = module_of(call);
        if (module != nullptr && module != own && module != interpreter &&
            !(stack.frames.empty() && passes_calls_on(module->l_name))) {
            std::string& path = paths[module];
            if (path.empty()) {
                path = *module->l_name == '\0' ? program_path() : real_path(module->l_name);
            }
            stack.frames.push_back({.module = path, .offset = call - module->l_addr});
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
