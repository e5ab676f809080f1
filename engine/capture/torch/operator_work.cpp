// An operator's schema tells what its kernels read and write, and with which types.
#include "capture/torch/operation.hpp"

namespace bufscope::capture::cuda::torch {
namespace {

using Role = View::Role;

std::pair<std::uint64_t, std::uint64_t> ends_of(const View& view) {
    return {view.address, view.address + extent_bytes(view)};
}

/// Null unless all of it lies in memory that is live.
MemoryRef memory_of(const View& view) {
    MemoryRef memory = find_memory(view.address);
    return memory && !memory->is_segment && view.address + extent_bytes(view) <= memory->address + memory->bytes
               ? memory
               : nullptr;
}

void add_operand(Scan& scan, const View& view, bool is_scratch = false) {
    if (MemoryRef memory = memory_of(view)) {
        scan.operands.push_back({.view = view, .memory = std::move(memory), .is_scratch = is_scratch});
    } else {
        scan.is_complete = false;
    }
}

bool reaches(const Few<std::uint64_t>& addresses, const KnownMemory& memory) {
    const auto next = std::ranges::lower_bound(addresses, memory.address);
    return next != addresses.end() && *next - memory.address < memory.bytes;
}

/// The last work whose arguments point to it. Libraries may hide those, and then it is the last of all.
const GivenWork& writer_of(const Operation& operation, const KnownMemory* memory) {
    const auto found = std::ranges::find_if(operation.works.rbegin(), operation.works.rend(),
                                            [&](const GivenWork& work) { return reaches(work.addresses, *memory); });
    return found != operation.works.rend() ? *found : operation.works.back();
}

/// With `out=`, the result may have been given other memory, so it replaces the argument.
void add_results(Scan& scan, const Operation& operation, const Recorded& end) {
    std::erase_if(scan.operands, [&](const Operand& operand) {
        return !operand.memory->is_live || (operand.view.role == Role::output && end.view_count != 0);
    });
    for (std::size_t i = 0; i < end.view_count; ++i) {
        const auto is_updated = [&](const Operand& operand) {
            return operand.view.role == Role::updated && same_elements(operand.view, end.views[i]);
        };
        if (std::ranges::none_of(scan.operands, is_updated)) {
            add_operand(scan, end.views[i], i != 0 && operation.facts->has_scratch);
        }
    }
    // An input that has been overwritten no longer tells what it held.
    boost::container::small_flat_multimap<const KnownMemory*, std::pair<std::uint64_t, std::uint64_t>, 8> written;
    for (const Operand& operand : scan.operands) {
        if (operand.is_written()) {
            written.emplace(operand.memory.get(), ends_of(operand.view));
        }
    }
    std::erase_if(scan.operands, [&](const Operand& operand) {
        const auto [first, last] = written.equal_range(operand.memory.get());
        return !operand.is_written() && std::any_of(first, last, [&](const auto& output) {
            const auto [start, stop] = ends_of(operand.view);
            return start < output.second.second && output.second.first < stop;
        });
    });
}

} // namespace

bool use_tensors(DriverCall& call, const LaunchArguments& arguments, std::vector<View>* views) {
    constexpr std::size_t few_tensors = 8;
    ThreadOperations& own = thread_operations();
    Operation* operation = own.declaring();
    if (operation == nullptr) {
        return false;
    }
    const OperatorFacts& facts = *operation->facts;
    const std::span<const View> given = own.views_of(*operation);
    Command& command = call.command;
    command.work.certain = facts.is_builtin;
    const auto lock = lock_state();
    // An operator on a list of tensors gives each kernel some of them.
    const bool has_all = given.size() <= few_tensors;
    const Few<std::uint64_t> addresses = has_all ? Few<std::uint64_t>() : addresses_in(*command.kernel, arguments);
    for (const View& view : given) {
        const MemoryRef memory =
            has_all || std::ranges::binary_search(addresses, view.address) ? memory_of(view) : nullptr;
        if (!memory) {
            continue;
        }
        const bool writes = view.role != Role::input;
        command.use(memory, view.address, extent_bytes(view), writes ? Access::may_write : Access::read,
                    command.work.uses.size());
        command.work.certain = command.work.certain && is_dense(view) && !(writes && facts.writes_in_part);
        if (!facts.is_builtin) { // A collective operation writes what its schema calls inputs.
            memory->scanned.reset();
            memory->stored = false;
        }
        if (views != nullptr) {
            views->push_back(view);
        }
    }
    for (const MemoryRef& block : std::span(own.new_blocks).subspan(operation->first_block)) {
        if (block->is_live && (has_all || reaches(addresses, *block))) {
            command.use(block, block->address, block->bytes, Access::may_write, command.work.uses.size());
            if (views != nullptr) {
                View& view =
                    views->emplace_back(block->tensor.value_or(flat_view(block->address, block->bytes, unknown_bytes)));
                view.name = "output";
                view.role = Role::output;
            }
        }
    }
    // A library that shares an operator's work among its own streams gives each its part, and joins them at the end.
    if (operation->stream != nullptr && operation->stream != call.stream.get()) {
        for (const MemoryRef& memory : std::exchange(command.memories, {})) {
            memory->stored = false;
        }
        command.work.uses.clear();
    }
    return true;
}

void before_work(const DriverCall& call) {
    ThreadOperations& own = thread_operations();
    Operation* operation = own.declaring();
    if (operation == nullptr || operation->stream != nullptr) {
        return;
    }
    own.last_stream = call.stream;
    operation->stream = call.stream.get();
    if (!wants_scans()) {
        return;
    }
    operation->scan = std::make_shared<Scan>();
    operation->scan->of_operator = true;
    operation->scan->given_nan = operation->given_nan;
    operation->scan->operands.reserve(operation->end_view - operation->first_view + 1);
    auto lock = lock_state();
    for (View view : own.views_of(*operation)) {
        view.role = view.role == Role::updated && operation->facts->overwrites ? Role::output : view.role;
        // An `out=` that had to grow has lost its first memory.
        if (view.role != Role::output || memory_of(view)) {
            add_operand(*operation->scan, view);
        }
    }
    lock.unlock();
    scan_before(*operation->scan, call.stream);
}

void after_work(const DriverCall& call, Id work, const LaunchArguments& arguments) {
    Operation* operation = wants_scans() ? thread_operations().declaring() : nullptr;
    if (operation == nullptr || !operation->scan) {
        return;
    }
    const Command& command = call.command;
    const auto lock = lock_state();
    GivenWork& given = operation->works.emplace_back(GivenWork{
        {work, command.kernel, command.work.call.stack, command.earlier_launches}, call.stream, call.stream->records});
    for (std::size_t i = 0; i < command.memories.size(); ++i) {
        if (command.work.uses[i].access != Access::read) {
            given.arguments.emplace_back(command.memories[i].get(), command.work.uses[i].argument);
        }
    }
    if (command.kernel != nullptr) {
        given.addresses = addresses_in(*command.kernel, arguments);
        operation->scan->launches.push_back(work);
    } else if (command.work.act != Work::Act::fill) { // A fill only prepares for a kernel.
        given.addresses = {command.memories.back() ? command.memories.back()->address : 0};
    }
}

void scan_results(Operation& operation, const Recorded& end) {
    Scan& scan = *operation.scan;
    auto lock = lock_state();
    // An event after the last work hands the results to another stream, for which a scan would come too late.
    const GivenWork& last = operation.works.back();
    if (last.stream->records != last.records) {
        return;
    }
    scan.is_complete = scan.is_complete && end.complete;
    add_results(scan, operation, end);
    for (Operand& operand : scan.operands) {
        if (operand.is_written()) {
            const GivenWork& writer = writer_of(operation, operand.memory.get());
            const auto use =
                std::ranges::find(writer.arguments, operand.memory.get(), [](const auto& each) { return each.first; });
            operand.may_be_partial = operand.view.role == Role::output && operation.facts->may_skip_results;
            operand.writer = writer.writer;
            operand.argument = use != writer.arguments.end() ? use->second : 0;
        }
    }
    lock.unlock();
    scan_after(operation.scan, last.stream);
}

} // namespace bufscope::capture::cuda::torch
