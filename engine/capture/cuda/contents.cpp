// With --contents, the program waits for each command, and the bytes that it used are stored.
#include "capture/cuda/state.hpp"

namespace bufscope::capture::cuda {
namespace {

using Moment = Contents::Moment;

/// Returns whether they were stored. With gaps, they are stored with what lies between.
bool store_span(const DriverCall& call, Moment moment, Id work, const KnownMemory& memory, const Footprint& footprint) {
    std::uint64_t bytes = footprint.bytes;
    for (const Footprint::Repeat& repeat : footprint.repeats) {
        bytes += (repeat.count - 1) * repeat.pitch_bytes;
    }
    constexpr std::uint64_t piece_bytes = 256 * Blob::max_bytes;
    Contents contents{moment, {work}, {memory.id, {footprint.offset_bytes, bytes}}};
    const OwnCalls own(call.stream->context->handle);
    const OutsideGraphs outside;
    guest::Recorder& recorder = state().recorder;
    std::string piece;
    for (std::uint64_t done = 0; done < bytes; done += piece.size()) {
        piece.resize(std::min(piece_bytes, bytes - done));
        const bool read = driver().synchronize_stream(call.stream->handle) == CUDA_SUCCESS &&
                          driver().copy(reinterpret_cast<std::uintptr_t>(piece.data()),
                                        memory.address + footprint.offset_bytes + done, piece.size(),
                                        call.stream->handle) == CUDA_SUCCESS &&
                          driver().synchronize_stream(call.stream->handle) == CUDA_SUCCESS;
        const auto lock = lock_state();
        const std::optional<std::vector<Id>> blobs = read ? recorder.store(piece) : std::nullopt;
        if (!read) {
            recorder.gap("the driver refused to read back some contents", false);
        }
        if (!blobs) {
            return false;
        }
        contents.blobs.insert(contents.blobs.end(), blobs->begin(), blobs->end());
    }
    const auto lock = lock_state();
    recorder.emit(contents);
    return true;
}

/// A reserved range may be mapped only in part, and the host's side of a transfer is stored on the device's.
bool can_be_stored(const MemoryRef& memory, const Work& work) {
    return memory && memory->sort != Memory::Sort::addresses && !memory->is_segment &&
           (!memory->on_host() || work.act == Work::Act::launch);
}

void set_stored(KnownMemory& memory, bool stored) {
    const auto lock = lock_state();
    memory.stored = stored && !memory.on_host() && memory.sort != Memory::Sort::managed;
}

} // namespace

void store_before(DriverCall& call) {
    const Settings& settings = state().recorder.settings();
    if (!settings.contents) {
        return;
    }
    const Work& work = call.command.work;
    auto lock = lock_state();
    // What comes after the last launch that is wanted shows its results.
    const std::uint64_t launches = state().launches;
    call.keeps_contents =
        launches >= settings.first_launch && !state().recorder.is_full() && !call.stream->capture &&
        (launches < settings.end_launch || (launches == settings.end_launch && work.act != Work::Act::launch));
    lock.unlock();
    for (std::size_t i = 0; i < work.uses.size(); ++i) {
        const MemoryRef& memory = call.command.memories[i];
        if (!can_be_stored(memory, work)) {
            continue;
        }
        lock.lock();
        const bool is_known = memory->stored || (work.uses[i].access == Access::overwrites &&
                                                 work.uses[i].span.footprint.bytes == memory->bytes);
        lock.unlock();
        set_stored(*memory, call.keeps_contents &&
                                (is_known || store_span(call, Moment::baseline, 0, *memory, {0, memory->bytes})));
    }
}

void store_after(const DriverCall& call, Id work) {
    const Work& given = call.command.work;
    for (std::size_t i = 0; call.keeps_contents && i < given.uses.size(); ++i) {
        const MemoryRef& memory = call.command.memories[i];
        const Moment moment = given.act == Work::Act::write ? Moment::given : Moment::result;
        if (can_be_stored(memory, given) && given.uses[i].access != Access::read &&
            !store_span(call, moment, work, *memory, given.uses[i].span.footprint)) {
            set_stored(*memory, false);
        }
    }
}

} // namespace bufscope::capture::cuda
