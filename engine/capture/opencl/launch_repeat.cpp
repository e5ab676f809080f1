// A stopped launch as a capture of its own, from which a script can be written.
#include "capture/opencl/launch_stop.hpp"

#include <numeric>

namespace bufscope::capture::opencl {
namespace {

/// Numbers the memory that a launch uses from 1, each after its parent.
struct MemoryList {
    Id add(const KnownMemory& memory) {
        if (const auto known = std::ranges::find(all, &memory); known != all.end()) {
            return static_cast<Id>(known - all.begin()) + 1;
        }
        events.push_back({.sort = memory.sort,
                          .bytes = memory.bytes,
                          .flags = memory.flags,
                          .parent = memory.parent ? add(*memory.parent) : 0,
                          .offset_bytes = offset_in_root(memory),
                          .image = memory.image});
        all.push_back(&memory);
        return all.size();
    }

    std::vector<const KnownMemory*> all;
    std::vector<Memory> events;
};

/// Of a type such as "f32" or "u8x4".
std::uint64_t element_bytes(const std::string& type) {
    const std::size_t lanes = type.find('x');
    return type.empty()
               ? 1
               : std::stoul(type.substr(1)) / 8 * (lanes != std::string::npos ? std::stoul(type.substr(lanes + 1)) : 1);
}

Device device_of(cl_command_queue queue) {
    auto* device = ask<cl_device_id>(next.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
    auto* platform = ask<cl_platform_id>(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
    return {ask_text(next.clGetDeviceInfo, device, CL_DEVICE_NAME),
            ask_text(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME),
            ask_text(next.clGetDeviceInfo, device, CL_DRIVER_VERSION)};
}

} // namespace

std::optional<Repeat> LaunchStop::repeat(Stop& stop) {
    Work work{.call = {.function = 1, .stack = 1},
              .act = Work::Act::launch,
              .queue = 1,
              .uses = work_->uses,
              .kernel = 1,
              .global = work_->global,
              .local = work_->local,
              .offset = work_->offset};
    MemoryList memories;
    for (std::size_t i = 0; i < work.uses.size(); ++i) {
        const bool is_overwritten = has_run_ && work.uses[i].access != Work::Use::Access::read;
        if (memories_[i]->root().sort == Memory::Sort::foreign ||
            (is_overwritten && !copies_.contains(memories_[i]->root().id))) {
            return std::nullopt;
        }
        work.uses[i].span.memory = memories.add(*memories_[i]);
    }
    const Device device = device_of(queue_);
    auto* handle = ask<cl_program>(next.clGetKernelInfo, kernel_, CL_KERNEL_PROGRAM);

    const auto lock = lock_state();
    const KnownProgram& known = state().programs[handle];
    if (known.source.empty() || std::ranges::any_of(memories.all, &KnownMemory::released)) {
        return std::nullopt;
    }
    Repeat made{known.source};
    Program program{known.form, std::vector<Id>((known.source.size() - 1) / Blob::max_bytes + 1),
                    known.options.value_or("")};
    std::iota(program.blobs.begin(), program.blobs.end(), Id{1});
    Kernel kernel = state().kernels[work_->kernel - 1];
    kernel.program = 1;
    for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
        const KnownKernel::Argument& argument = state().kernel_objects[kernel_].arguments.at(i);
        work.arguments.push_back(argument.given);
        if (argument.memory && real_bits_[i] > 0) { // It may be a typedef.
            kernel.parameters[i].type = real_bits_[i] == 16 ? "half*" : real_bits_[i] == 32 ? "float*" : "double*";
        }
    }
    Encoder encoder;
    const auto write = [&](std::string& records, const auto&... events) { ((records += encoder.record(events)), ...); };
    write(made.objects, Process{.api = "opencl"}, Name{"clEnqueueNDRangeKernel"}, device, Queue{1}, program, kernel);
    for (std::size_t i = 0; i < memories.all.size(); ++i) {
        write(made.objects, memories.events[i]);
        const KnownMemory& root = *memories.all[i];
        if (root.parent) {
            continue;
        }
        Array whole = array_of(root);
        if (const auto copy = copies_.find(root.id); has_run_ && copy != copies_.end()) {
            place(whole, copy->second.get(), root.is_svm(), 0);
            whole.name += "_before";
            whole.sort = root.is_svm() ? Memory::Sort::coarse_svm : root.sort;
            whole.memory = 0;
        }
        // An array of a type leaves out the bytes that make no whole element.
        const auto listed = std::ranges::find_if(stop.arrays, [&](const Array& array) {
            return array.object == whole.object && array.address == whole.address && array.bytes == whole.bytes &&
                   whole.bytes % element_bytes(array.type) == 0;
        });
        made.inputs.push_back({i + 1, static_cast<std::uint64_t>(listed - stop.arrays.begin())});
        if (listed == stop.arrays.end()) {
            stop.arrays.push_back(std::move(whole));
        }
    }
    write(made.work, work);
    if (nan_) {
        write(made.work,
              NanCheck{.work = {1}, .stack = 1, .kernel = 1, .argument = nan_->argument, .count = nan_->count});
    }
    return made;
}

} // namespace bufscope::capture::opencl
