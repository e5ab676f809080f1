// Copies and fills, with the rules by which they do or do not make the host wait.
#include "capture/cuda/checks.hpp"
#include "capture/cuda/cupti.hpp"
#include "capture/torch/torch.hpp"

namespace bufscope::capture::cuda {
namespace {

using Act = Work::Act;

/// Where one side of a copy lies, as far as the call tells.
struct CopySide {
    CUmemorytype type;
    std::uint64_t address;
    Footprint footprint;
};

Footprint rows_at(std::uint64_t offset_bytes, std::uint64_t row_bytes,
                  std::initializer_list<Footprint::Repeat> repeats) {
    Footprint rows{offset_bytes, row_bytes};
    for (const Footprint::Repeat repeat : repeats) {
        if (rows.repeats.empty() && repeat.pitch_bytes == rows.bytes) {
            rows.bytes *= repeat.count;
        } else if (repeat.count > 1) {
            rows.repeats.push_back(repeat);
        }
    }
    return rows;
}

/// Memory of a module or of another process is on the device, but is not known here. Call it without the lock.
bool is_on_host(const CopySide& side) {
    auto lock = lock_state();
    if (const MemoryRef known = side.type != CU_MEMORYTYPE_ARRAY ? find_memory(side.address) : nullptr) {
        return known->on_host();
    }
    lock.unlock();
    const OwnCalls own(nullptr);
    CUmemorytype type = side.type;
    return (type == CU_MEMORYTYPE_UNIFIED &&
            driver().pointer_attribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, side.address) != CUDA_SUCCESS) ||
           type == CU_MEMORYTYPE_HOST;
}

void describe_sides(Command& command, const CopySide& source, const CopySide& target) {
    const bool from_host = is_on_host(source), to_host = is_on_host(target);
    command.work.act = from_host == to_host ? Act::copy : from_host ? Act::write : Act::read;
    const auto lock = lock_state();
    for (const auto& [side, access] : {std::pair(&source, Access::read), std::pair(&target, Access::overwrites)}) {
        // An array's bytes have no address.
        const bool is_array = side->type == CU_MEMORYTYPE_ARRAY;
        command.use(is_array ? 0 : side->address, is_array ? Footprint{} : side->footprint, access);
    }
    command.work.staged = from_host && !command.memories[0];
    command.work.blocking = to_host && (from_host || !command.memories[1]); // Even if the call is asynchronous.
}

std::uint64_t host_address(const Command& command, std::size_t use) {
    return command.work.uses[use].span.footprint.offset_bytes +
           (command.memories[use] ? command.memories[use]->address : 0);
}

void hash_host_bytes(Work& work, std::string_view bytes) {
    constexpr std::size_t always_hashed_bytes = 1 << 20, pieces = 16, piece_bytes = 256, address_table_bytes = 64 << 10;
    if (bytes.size() <= always_hashed_bytes || state().recorder.settings().checksums) {
        work.hash = guest::hash_of(bytes);
    }
    for (std::size_t i = 0; work.hash == 0 && i < pieces; ++i) {
        const std::size_t at = (bytes.size() - piece_bytes) / (pieces - 1) * i;
        work.sample_hash = work.sample_hash * 31 + guest::hash_of(bytes.substr(at, piece_bytes));
    }
    if (work.act == Act::write && bytes.size() <= address_table_bytes) {
        const auto lock = lock_state();
        note_addresses(bytes);
    }
}

/// `stream` is read only if the call has one.
void before_transfer(DriverCall& call, const CUstream& stream) {
    Command& command = call.command;
    state().control.hold();
    if (!call.is_async && (command.work.act == Act::read || command.work.act == Act::write)) {
        command.work.blocking = true;
    }
    if (command.work.act == Act::write || command.work.blocking) {
        check_pending_sources(command.work.blocking ? std::nullopt : std::optional(host_address(command, 0)));
    }
    auto lock = lock_state();
    call.stream = stream_of(call, call.is_async ? stream : nullptr);
    for (std::size_t i = 0; i < command.memories.size(); ++i) {
        if (!command.memories[i]) {
            check_not_freed(call, host_address(command, i));
        }
    }
    lock.unlock();
    torch::before_work(call);
    store_before(call);
}

void after_transfer(DriverCall& call) {
    constexpr std::size_t most_pending = 64;
    if (!call.stream) {
        return;
    }
    Command& command = call.command;
    Work& work = command.work;
    work.call = call.scope.returned();
    const std::size_t host = work.act == Act::write ? 0 : 1;
    const bool has_bytes = (work.act == Act::write || (work.act == Act::read && work.blocking)) &&
                           work.uses[host].span.footprint.repeats.empty();
    auto lock = lock_state();
    const bool runs_now = !call.stream->capture;
    // The device may still be writing pinned memory that is the source.
    const MemoryRef pinned = has_bytes && !work.blocking ? command.memories[host] : nullptr;
    const bool hashes = has_bytes && runs_now && !(pinned && pinned->device_writes);
    lock.unlock();
    if (hashes) {
        hash_host_bytes(
            work, {reinterpret_cast<const char*>(host_address(command, host)), work.uses[host].span.footprint.bytes});
    }
    lock.lock();
    const Id id = submit(command, call.stream);
    if (runs_now) {
        await_times(call, id);
    }
    if (pinned && work.hash != 0 && state().pending_writes.size() < most_pending) {
        state().pending_writes.push_back(
            {work.call, pinned, host_address(command, 0), work.uses[0].span.footprint.bytes, work.hash});
    }
    lock.unlock();
    torch::after_work(call, id, {});
    store_after(call, id);
    if (work.blocking) {
        collect_checks();
    }
}

/// The arguments of all these calls are laid out as `cuMemcpyAsync`'s.
template <CUmemorytype Source, CUmemorytype Target>
void before_copy(DriverCall& call) {
    const auto& copy = call.as<cuMemcpyAsync_params>();
    describe_sides(call.command, {Source, copy.src, {0, copy.ByteCount}}, {Target, copy.dst, {0, copy.ByteCount}});
    before_transfer(call, copy.hStream);
}

void before_peer_copy(DriverCall& call) {
    const auto& copy = call.as<cuMemcpyPeerAsync_params>();
    describe_sides(call.command, {CU_MEMORYTYPE_DEVICE, copy.srcDevice, {0, copy.ByteCount}},
                   {CU_MEMORYTYPE_DEVICE, copy.dstDevice, {0, copy.ByteCount}});
    before_transfer(call, copy.hStream);
}

template <class Copy>
void describe_rows(Command& command, const Copy& copy) {
    const auto side = [&](CUmemorytype type, const void* host, CUdeviceptr device, std::uint64_t x, std::uint64_t y,
                          std::uint64_t pitch, std::uint64_t z, std::uint64_t height, std::uint64_t depth) {
        return CopySide{
            type, type == CU_MEMORYTYPE_HOST ? reinterpret_cast<std::uintptr_t>(host) : device,
            rows_at(x + (y + z * height) * pitch, copy.WidthInBytes, {{copy.Height, pitch}, {depth, height * pitch}})};
    };
    if constexpr (requires { copy.Depth; }) {
        describe_sides(command,
                       side(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcXInBytes, copy.srcY,
                            copy.srcPitch, copy.srcZ, copy.srcHeight, copy.Depth),
                       side(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstXInBytes, copy.dstY,
                            copy.dstPitch, copy.dstZ, copy.dstHeight, copy.Depth));
    } else {
        describe_sides(
            command,
            side(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcXInBytes, copy.srcY, copy.srcPitch, 0, 0, 1),
            side(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstXInBytes, copy.dstY, copy.dstPitch, 0, 0,
                 1));
    }
}

template <class Arguments>
void before_rows(DriverCall& call) {
    if (const auto* copy = call.as<Arguments>().pCopy) {
        describe_rows(call.command, *copy);
        before_transfer(call, call.as<Arguments>().hStream);
    }
}

template <class Arguments, std::uint64_t ValueBytes>
void before_fill(DriverCall& call) {
    const auto& fill = call.as<Arguments>();
    if constexpr (requires { fill.Height; }) {
        describe_fill(call.command, fill.dstDevice, fill.Width * ValueBytes, fill.Height, fill.dstPitch);
    } else {
        describe_fill(call.command, fill.dstDevice, fill.N * ValueBytes, 1, 0);
    }
    call.command.work.blocking = !call.is_async && call.command.memories[0] && call.command.memories[0]->on_host();
    before_transfer(call, fill.hStream);
}

/// `cuMemcpyBatchAsync_v2`, which older headers lack.
struct BatchArguments {
    const CUdeviceptr *targets, *sources;
    const std::size_t* sizes;
    std::size_t count;
    const void *attributes, *attribute_starts;
    std::size_t attribute_count;
    CUstream stream;
};

void after_batch(DriverCall& call) {
    const auto& batch = call.as<BatchArguments>();
    for (std::size_t i = 0; i < batch.count; ++i) {
        call.command = {};
        describe_sides(call.command, {CU_MEMORYTYPE_UNIFIED, batch.sources[i], {0, batch.sizes[i]}},
                       {CU_MEMORYTYPE_UNIFIED, batch.targets[i], {0, batch.sizes[i]}});
        call.command.work.blocking = false;
        call.command.work.call = call.scope.returned();
        const auto lock = lock_state();
        submit(call.command, stream_of(call, batch.stream));
        for (const MemoryRef& memory : call.command.memories) {
            if (memory) {
                memory->stored = false;
            }
        }
    }
}

} // namespace

void describe_copy(Command& command, const CUDA_MEMCPY3D& copy) {
    describe_rows(command, copy);
}

void describe_fill(Command& command, std::uint64_t address, std::uint64_t row_bytes, std::uint64_t rows,
                   std::uint64_t pitch_bytes) {
    command.work.act = Act::fill;
    const auto lock = lock_state();
    command.use(address, rows_at(0, row_bytes, {{rows, pitch_bytes}}), Access::overwrites);
}

void hook_transfers(Hooks& hooks) {
    const auto add = [&](std::string_view async_name, void (*before)(DriverCall&)) {
        hooks[async_name] = hooks[async_name.substr(0, async_name.rfind("Async"))] = {before, after_transfer};
    };
    add("cuMemcpyAsync", before_copy<CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED>);
    add("cuMemcpyHtoDAsync", before_copy<CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE>);
    add("cuMemcpyDtoHAsync", before_copy<CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST>);
    add("cuMemcpyDtoDAsync", before_copy<CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE>);
    add("cuMemcpyPeerAsync", before_peer_copy);
    add("cuMemcpy2DAsync", before_rows<cuMemcpy2DAsync_v2_params>);
    add("cuMemcpy2DUnaligned", before_rows<cuMemcpy2DAsync_v2_params>);
    add("cuMemcpy3DAsync", before_rows<cuMemcpy3DAsync_v2_params>);
    add("cuMemcpy3DPeerAsync", before_rows<cuMemcpy3DPeerAsync_params>);
    add("cuMemsetD8Async", before_fill<cuMemsetD8Async_params, 1>);
    add("cuMemsetD16Async", before_fill<cuMemsetD16Async_params, 2>);
    add("cuMemsetD32Async", before_fill<cuMemsetD32Async_params, 4>);
    add("cuMemsetD2D8Async", before_fill<cuMemsetD2D8Async_params, 1>);
    add("cuMemsetD2D16Async", before_fill<cuMemsetD2D16Async_params, 2>);
    add("cuMemsetD2D32Async", before_fill<cuMemsetD2D32Async_params, 4>);
    hooks["cuMemcpyBatchAsync"].after = after_batch;
    for (const char* name : {"cuMemcpyAtoD", "cuMemcpyDtoA", "cuMemcpyAtoH", "cuMemcpyAtoHAsync",
                             "cuMemcpy3DBatchAsync", "cuMemBatchDecompressAsync", "cuLaunch", "cuLaunchGrid",
                             "cuLaunchGridAsync", "cuLaunchCooperativeKernelMultiDevice"}) {
        hooks[name].after = note_hidden_call;
    }
}

} // namespace bufscope::capture::cuda
