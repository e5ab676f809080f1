// PyTorch's allocator reports each block to its profiler through two functions of another library. The guest puts
// itself between them, which needs none of PyTorch's classes and leaves the allocator as it is.
#include "capture/torch/torch.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace bufscope::capture::cuda::torch {
namespace {

/// A `c10::Device`.
struct TorchDevice {
    std::int8_t type, index;
};

constexpr const char* usage_symbol = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
constexpr const char* shortage_symbol = "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE";
constexpr const char* allocator_name = "PyTorch's allocator";
void (*report_usage)(void*, std::int64_t, std::size_t, std::size_t, TorchDevice) = nullptr;
void (*report_shortage)(std::int64_t, std::size_t, std::size_t, TorchDevice) = nullptr;

void add_block(std::uint64_t address, std::uint64_t bytes, TorchDevice device) {
    CallScope call(state().recorder, allocator_name);
    auto lock = lock_state();
    const MemoryRef* segment = find_in(state().allocations, address);
    if (segment == nullptr) {
        return;
    }
    KnownMemory& parent = **segment;
    const Id id = state().recorder.emit(Memory{.call = call.returned(),
                                               .sort = Memory::Sort::block,
                                               .bytes = bytes,
                                               .parent = parent.id,
                                               .offset_bytes = address - parent.address,
                                               .device = state().devices[device.index]});
    const MemoryRef block = std::make_shared<KnownMemory>(id, Memory::Sort::block, address, bytes, parent.context);
    parent.blocks[address] = block;
    lock.unlock();
    note_new_memory(block);
}

void drop_block(std::uint64_t address) {
    state().control.hold();
    CallScope call(state().recorder, allocator_name, CallScope::Detail::without_stack);
    const auto lock = lock_state();
    const MemoryRef* segment = find_in(state().allocations, address);
    if (const MemoryRef* block = segment != nullptr ? find_in((*segment)->blocks, address) : nullptr) {
        (*block)->is_live = false;
        state().recorder.emit(Release{call.so_far(), (*block)->id});
        (*segment)->blocks.erase(address);
    }
}

void see_usage(void* pointer, std::int64_t bytes, std::size_t allocated, std::size_t reserved, TorchDevice device) {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    if (is_recording()) {
        bytes > 0 ? add_block(address, static_cast<std::uint64_t>(bytes), device) : drop_block(address);
    }
    report_usage(pointer, bytes, allocated, reserved, device);
}

void record_shortage(std::uint64_t bytes, TorchDevice device) {
    CallScope call(state().recorder, allocator_name);
    auto lock = lock_state();
    const auto& contexts = state().contexts;
    const auto own = std::ranges::find(contexts, device.index, [](const auto& entry) { return entry.second->ordinal; });
    Context* context = own != contexts.end() ? own->second : nullptr;
    const Failed failed{call.returned(), 0, true, bytes, 0, state().devices[device.index]};
    lock.unlock();
    if (context != nullptr) {
        measure_device(*context);
    }
    if (!defer_failure(failed)) {
        lock.lock();
        state().recorder.emit(failed);
    }
}

void see_shortage(std::int64_t bytes, std::size_t allocated, std::size_t reserved, TorchDevice device) {
    if (is_recording()) {
        record_shortage(static_cast<std::uint64_t>(bytes), device);
    }
    report_shortage(bytes, allocated, reserved, device);
}

} // namespace

bool redirect_calls(void* library, const char* function, void* replacement) {
    const link_map* module = nullptr;
    std::map<std::int64_t, std::uintptr_t> tags;
    if (dlinfo(library, RTLD_DI_LINKMAP, &module) != 0) {
        return false;
    }
    for (const ElfW(Dyn)* entry = module->l_ld; entry->d_tag != DT_NULL; ++entry) {
        tags[entry->d_tag] = entry->d_un.d_ptr;
    }
    const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(tags[DT_SYMTAB]);
    const auto* names = reinterpret_cast<const char*>(tags[DT_STRTAB]);
    const auto page_bytes = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    bool found = false;
    for (const auto& [table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
        for (const ElfW(Rela) & each :
             std::span(reinterpret_cast<const ElfW(Rela)*>(tags[table]), tags[size] / sizeof(ElfW(Rela)))) {
            const std::uintptr_t slot = module->l_addr + each.r_offset;
            if (ELF64_R_SYM(each.r_info) != 0 &&
                std::strcmp(names + symbols[ELF64_R_SYM(each.r_info)].st_name, function) == 0 &&
                mprotect(reinterpret_cast<void*>(slot - slot % page_bytes), page_bytes, PROT_READ | PROT_WRITE) == 0) {
                *reinterpret_cast<void**>(slot) = replacement;
                found = true;
            }
        }
    }
    return found;
}

bool watch_allocator(void* library) {
    report_usage = guest::Symbol{usage_symbol, library};
    report_shortage = guest::Symbol{shortage_symbol, library};
    return report_usage != nullptr && report_shortage != nullptr &&
           redirect_calls(library, usage_symbol, reinterpret_cast<void*>(see_usage)) &&
           redirect_calls(library, shortage_symbol, reinterpret_cast<void*>(see_shortage));
}

} // namespace bufscope::capture::cuda::torch
