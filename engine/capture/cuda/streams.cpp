// Streams, events and waits. The default stream's rules become plain waits, so that the log's ordering needs no others.
#include "capture/cuda/checks.hpp"
#include "capture/cuda/cupti.hpp"
#include "capture/cuda/graph.hpp"

namespace bufscope::capture::cuda {
namespace {

const StreamRef& made_stream(StreamRef& stream, CUstream handle, Context* context, bool blocking) {
    return stream ? stream : stream = std::make_shared<KnownStream>(KnownStream{handle, context, blocking});
}

Id emit_work(Work& work, const StreamRef& stream) {
    Context& context = *stream->context;
    if (stream->id == 0) {
        stream->id =
            state().recorder.emit(Queue{context.device, false,
                                        stream == context.legacy ? "the default stream"
                                        : stream->handle == CU_STREAM_PER_THREAD
                                            ? "the default stream of thread " + std::to_string(work.call.thread)
                                            : "stream " + std::to_string(++state().named_streams)});
    }
    if (!std::exchange(stream->is_busy, true)) {
        context.busy.push_back(stream);
    }
    work.queue = stream->id;
    stream->last = state().recorder.emit(work);
    stream->last_marker = work.has_event ? stream->last : stream->last_marker;
    return stream->last;
}

/// Unlike `mark`, it brings no waits of its own.
WorkId name_last_work(const StreamRef& stream, const Call& call) {
    Work marker{.call = call, .act = Work::Act::marker, .has_event = true};
    return {stream->last == stream->last_marker ? stream->last : emit_work(marker, stream)};
}

/// The legacy stream waits for each blocking stream's earlier work, and each of those for the legacy stream's.
void add_default_waits(const StreamRef& stream, const Call& call, std::vector<WorkId>& after) {
    const StreamRef& legacy = stream->context->legacy;
    if (stream == legacy) {
        for (const StreamRef& other : stream->context->busy) {
            if (other->blocking && other->joined != other->last) {
                after.push_back(name_last_work(other, call));
                other->joined = other->last;
            }
        }
    } else if (stream->blocking && legacy && legacy->is_busy && stream->joined_legacy != legacy->last) {
        after.push_back(name_last_work(legacy, call));
        stream->joined_legacy = legacy->last;
    }
}

void note_wait() {
    state().pending_writes.clear();
}

void wait_for_stream(const StreamRef& stream, const Call& call) {
    Wait wait{call};
    add_default_waits(stream, call, wait.works);
    wait.queue = stream->id;
    if (stream->is_busy || !wait.works.empty()) {
        state().recorder.emit(wait);
    }
    stream->is_busy = false;
    std::erase(stream->context->busy, stream);
    note_wait();
}

void before_wait(DriverCall& /*call*/) {
    check_pending_sources();
}

void synchronize_stream(DriverCall& call) {
    call.scope.add_stack();
    auto lock = lock_state();
    // A host function in a graph does not run now.
    if (const StreamRef stream = stream_of(call, call.as<CUstream>()); !stream->capture) {
        wait_for_stream(stream, call.scope.returned());
    }
    lock.unlock();
    collect_checks();
}

void synchronize_context(DriverCall& call) {
    auto lock = lock_state();
    if (call.context != nullptr) {
        wait_for_context(*call.context, call.scope.returned());
    }
    lock.unlock();
    collect_checks();
}

void await_event(DriverCall& call, CUevent handle) {
    auto lock = lock_state();
    note_wait();
    KnownEvent& event = state().events[handle];
    if (const Id work = event.work; work != 0 && !std::exchange(event.awaited, true)) {
        lock.unlock();
        call.scope.add_stack();
        lock.lock();
        state().recorder.emit(Wait{call.scope.returned(), 0, {{work}}});
    }
}

void record_event(DriverCall& call, unsigned flags) {
    const auto& given = call.as<cuEventRecord_params>();
    const auto lock = lock_state();
    const StreamRef stream = stream_of(call, given.hStream);
    ++stream->records;
    if (!stream->capture) {
        state().events[given.hEvent] = {mark(stream, call.scope.returned())};
    } else if ((flags & CU_EVENT_RECORD_EXTERNAL) != 0) {
        stream->capture->recorded_events.push_back(given.hEvent);
    } else {
        state().events[given.hEvent] = {.capture = stream->capture};
    }
}

void make_stream_wait(DriverCall& call) {
    const auto& given = call.as<cuStreamWaitEvent_params>();
    const auto lock = lock_state();
    const StreamRef stream = stream_of(call, given.hStream);
    const KnownEvent& event = state().events[given.hEvent];
    if (const std::shared_ptr<Graph> graph = event.capture.lock(); graph && !graph->streams.empty()) {
        join_capture(stream, graph);
    } else if (stream->capture) {
        stream->capture->awaited_events.push_back(given.hEvent);
    } else if (event.work != 0) {
        call.command.work = {.call = call.scope.returned(), .act = Work::Act::barrier, .after = {{event.work}}};
        submit(call.command, stream);
    }
}

/// What a value in memory or a semaphore stands for cannot be seen, so it is taken to stand for all earlier work.
void wait_for_anything(DriverCall& call, CUstream handle) {
    const auto lock = lock_state();
    const StreamRef stream = stream_of(call, handle);
    call.command.work = {.call = call.scope.returned(), .act = Work::Act::barrier};
    for (const auto& [other_handle, context] : state().contexts) {
        for (const StreamRef& other : context->busy) {
            if (other != stream && !stream->capture) {
                call.command.work.after.push_back(name_last_work(other, call.scope.returned()));
            }
        }
    }
    submit(call.command, stream);
}

} // namespace

StreamRef stream_of(const DriverCall& call, CUstream handle) {
    static auto* const no_context = new Context;
    Context* context = call.context != nullptr ? call.context : no_context;
    if (handle == CU_STREAM_PER_THREAD || (handle == nullptr && call.per_thread)) {
        return made_stream(context->per_thread[call.scope.so_far().thread], CU_STREAM_PER_THREAD, context, true);
    }
    if (handle == nullptr || handle == CU_STREAM_LEGACY) {
        return made_stream(context->legacy, CU_STREAM_LEGACY, context, false);
    }
    return made_stream(state().streams[handle], handle, context, true);
}

Id submit(Command& command, const StreamRef& stream) {
    for (std::size_t i = 0; i < command.memories.size(); ++i) {
        if (command.memories[i] && command.work.uses[i].access != Access::read) {
            command.memories[i]->device_writes = true;
            command.memories[i]->scanned.reset();
        }
    }
    if (stream->capture) {
        stream->capture->commands.push_back(command);
        return stream->capture->commands.size() - 1;
    }
    add_default_waits(stream, command.work.call, command.work.after);
    command.earlier_launches = state().launches;
    state().launches += command.work.act == Work::Act::launch ? 1 : 0;
    const Id id = emit_work(command.work, stream);
    if (command.work.blocking) {
        note_wait();
    }
    return id;
}

Id mark(const StreamRef& stream, const Call& call) {
    Command marker{{.call = call, .act = Work::Act::marker, .has_event = true}};
    return submit(marker, stream);
}

void wait_for_context(Context& context, const Call& call) {
    for (const StreamRef& stream : std::exchange(context.busy, {})) {
        stream->is_busy = false;
        state().recorder.emit(Wait{call, stream->id});
    }
    note_wait();
}

void check_pending_sources(std::optional<std::uint64_t> address) {
    const auto lock = lock_state();
    std::erase_if(state().pending_writes, [&](const State::PendingWrite& write) {
        const bool changed = write.source->is_live && !write.source->device_writes &&
                             address.value_or(write.address) == write.address &&
                             guest::hash_of({reinterpret_cast<const char*>(write.address), write.bytes}) != write.hash;
        if (changed) {
            state().recorder.emit(Misuse{write.call, Misuse::Sort::source_changed, write.bytes});
        }
        return changed;
    });
}

void hook_streams(Hooks& hooks) {
    constexpr auto without_stack = CallScope::Detail::without_stack;
    hooks["cuStreamCreate"] = hooks["cuStreamCreateWithPriority"] = {nullptr,
                                                                     [](DriverCall& call) {
                                                                         const auto& made =
                                                                             call.as<cuStreamCreate_params>();
                                                                         const auto lock = lock_state();
                                                                         state().streams.erase(*made.phStream);
                                                                         stream_of(call, *made.phStream)->blocking =
                                                                             (made.Flags & CU_STREAM_NON_BLOCKING) == 0;
                                                                     },
                                                                     without_stack};
    hooks["cuStreamDestroy"] = {[](DriverCall& call) {
                                    const auto lock = lock_state();
                                    state().streams.erase(call.as<CUstream>());
                                },
                                nullptr, without_stack};
    hooks["cuEventDestroy"] = {[](DriverCall& call) {
                                   const auto lock = lock_state();
                                   state().events.erase(call.as<CUevent>());
                               },
                               nullptr, without_stack};
    hooks["cuEventRecord"].after = [](DriverCall& call) { record_event(call, 0); };
    hooks["cuEventRecordWithFlags"].after = [](DriverCall& call) {
        record_event(call, call.as<cuEventRecordWithFlags_params>().flags);
    };
    hooks["cuStreamWaitEvent"].after = make_stream_wait;

    hooks["cuStreamSynchronize"] = {before_wait, synchronize_stream};
    hooks["cuStreamQuery"] = {nullptr, synchronize_stream, without_stack};
    // Through a function that a stream calls, the host learns that the earlier work has ended, at a time that is not
    // known. Counting that as a wait raises no false alarm.
    hooks["cuLaunchHostFunc"].after = hooks["cuStreamAddCallback"].after = synchronize_stream;
    hooks["cuCtxSynchronize"] = {before_wait, synchronize_context};
    hooks["cuCtxRecordEvent"].after = synchronize_context;
    hooks["cuCtxWaitEvent"].after = [](DriverCall& call) {
        await_event(call, call.as<std::pair<CUcontext, CUevent>>().second);
    };
    const auto await_first = [](DriverCall& call) { await_event(call, call.as<CUevent>()); };
    hooks["cuEventSynchronize"] = {before_wait, await_first};
    hooks["cuEventQuery"] = {nullptr, await_first, without_stack};
    hooks["cuEventElapsedTime"] = {nullptr,
                                   [](DriverCall& call) {
                                       await_event(call, call.as<cuEventElapsedTime_params>().hStart);
                                       await_event(call, call.as<cuEventElapsedTime_params>().hEnd);
                                   },
                                   without_stack};
    for (const char* name : {"cuStreamWaitValue32", "cuStreamWaitValue64", "cuStreamBatchMemOp"}) {
        hooks[name].after = [](DriverCall& call) { wait_for_anything(call, call.as<CUstream>()); };
    }
    hooks["cuWaitExternalSemaphoresAsync"].after = [](DriverCall& call) {
        wait_for_anything(call, call.as<cuWaitExternalSemaphoresAsync_params>().stream);
    };
}

} // namespace bufscope::capture::cuda
