// The commands for the user's kernels, and for queues, gates and waiting.
#include "core/errors.hpp"
#include "core/text.hpp"
#include "export/c/writer.hpp"

#include <algorithm>

namespace bufscope::code {
namespace {

void require_dialect(const Command& command, const std::string& source, ProgramTarget target) {
    bool is_cuda = false, is_opencl = false;
    for_each_identifier(source, [&](std::string_view word) {
        is_cuda = is_cuda || word == "__global__";
        is_opencl = is_opencl || word == "__kernel" || word == "kernel";
    });
    if (target == ProgramTarget::cuda ? is_opencl && source.find("__global__") == std::string::npos
                                      : is_cuda && source.find("kernel void") == std::string::npos) {
        refuse(ErrorCode::unsupported, "the kernel {} is written in {}: export to {} or cpp, or give it in {}",
               command.arguments[0], is_cuda ? "CUDA" : "OpenCL C", is_cuda ? "cuda" : "opencl",
               is_cuda ? "OpenCL C" : "CUDA");
    }
}

void write_kernel(Writer& writer, const Command& command) {
    const std::string& name = command.arguments.at(0);
    const std::string device = writer.outline.target_device(command);
    if (device == "host") {
        refuse(ErrorCode::unsupported, "the host cannot build kernels");
    }
    const std::string source = kernel_source(writer.out, command);
    require_dialect(command, *command.option("source"), writer.api.target);
    writer.kernels[name] = {writer.ordering.owned(writer.api.make_kernel(name, source, command.arguments.at(2))),
                            device};
}

const Object* guarded_around(const Object* object) {
    while (object->back_guard_bytes == 0 && object->is_inside_parent) {
        object = object->parent.get();
    }
    return object->back_guard_bytes == 0 ? nullptr : object;
}

/// clSetKernelArg takes a buffer from its first byte, so a range that starts later becomes a sub-buffer.
void start_at_first_byte(Writer& writer, Place& place, const Operand& operand) {
    if (place.space != Place::Space::object || place.offset_bytes == 0) {
        return;
    }
    const auto [root, start] = operand.object->outermost();
    const std::uint64_t bytes = operand.part.whole() ? operand.part.buffer->layout.span_bytes() : operand.part.bytes;
    const Made part = writer.api.sub("argument", root->place + start + place.offset_bytes, bytes, {});
    writer.out.finally(part.release.front());
    place = part.place;
}

void write_launch(Writer& writer, const Command& command) {
    const Writer::Kernel kernel = writer.kernels.at(command.arguments.at(0));
    std::vector<Operand> operands;
    const std::vector<Argument> arguments = launch_arguments(writer, command, operands);
    const Grid grid = grid_of(command);
    std::map<std::string, const Object*> guarded;
    for (const Operand& operand : operands) {
        if (operand.object->place.on_host()) {
            refuse(ErrorCode::unsupported, "{} is in the host's memory, which this kernel cannot reach",
                   operand.part.buffer->name);
        }
        if (const Object* object = guarded_around(operand.object.get())) {
            guarded.emplace(operand.part.buffer->root->name, object);
        }
    }
    const bool must_overrun = !command.expected_error.empty();
    if (must_overrun && guarded.empty()) {
        refuse_unchecked_error(command);
    }
    const std::string overrun = guarded.empty() ? "" : writer.out.name("overrun");
    const auto write = [=, &writer](const Enqueue& how) {
        std::vector<Argument> given = arguments;
        auto operand = operands.begin();
        for (Argument& argument : given) {
            if (argument.place) {
                start_at_first_byte(writer, *argument.place, *operand++);
            }
        }
        writer.api.launch(how, kernel.handle->variable, given, grid);
        std::vector<std::string> counts;
        for (const auto& [name, object] : guarded) {
            counts.push_back(writer.inspect_guards(how, *object, name));
            if (must_overrun || command.option("event")) {
                writer.arm_guards(how, *object);
            }
        }
        if (!counts.empty()) {
            writer.out.define("size_t ", overrun, join(counts, " + "));
        }
    };
    const EventPointer event =
        writer.ordering.submit(command, {operands, kernel.device, guarded.empty(), write, kernel.handle});
    if (event && !overrun.empty()) {
        writer.unjudged.emplace_back(event, overrun);
    } else if (!overrun.empty()) {
        writer.out.line("EXPECT({} {} 0);", overrun, must_overrun ? ">" : "==");
    }
}

void write_wait(Writer& writer, const Command& command) {
    const bool must_overrun = command.expected_error == "out-of-range";
    if (!writer.judge_overruns(writer.ordering.wait(command), must_overrun) && must_overrun) {
        writer.out.line("fail({});", writer.out.label("an overrun was expected, but this work has no guards"));
    }
}

} // namespace

bool Writer::judge_overruns(const std::vector<EventPointer>& waited, bool expected) {
    std::vector<std::string> counts;
    std::erase_if(unjudged, [&](const auto& launch) {
        const bool judged = launch.first->ended && (waited.empty() || std::ranges::count(waited, launch.first) != 0);
        if (judged) {
            counts.push_back(launch.second);
        }
        return judged;
    });
    if (!counts.empty()) {
        out.line("EXPECT({} {} 0);", join(counts, " + "), expected ? ">" : "==");
    }
    return !counts.empty();
}

std::vector<Argument> launch_arguments(Writer& writer, const Command& command, std::vector<Operand>& operands) {
    std::vector<Argument> arguments;
    for (const std::string& text : std::span(command.arguments).subspan(1)) {
        if (std::optional<std::pair<Type, Lanes>> value = typed_value(text)) {
            auto& [type, lanes] = *value;
            // In OpenCL, three lanes take the room of four.
            const bool padded = type.lanes == 3 && writer.api.target == ProgramTarget::opencl && !command.unchecked;
            lanes.bytes.resize(lanes.bytes.size() + (padded ? type.lane_bytes() : 0));
            arguments.push_back({std::nullopt, std::move(lanes)});
        } else {
            Operand& operand = operands.emplace_back(writer.operand(text, true));
            operand.writes = operand.part.buffer->root->kernel_access != Access::read;
            arguments.push_back({operand.place()});
        }
    }
    return arguments;
}

Handlers kernel_writers() {
    return {{"kernel", write_kernel},
            {"launch", write_launch},
            {"wait", write_wait},
            {"queue",
             [](Writer& writer, const Command& command) {
                 writer.ordering.add_queue(command, writer.outline.target_device(command));
             }},
            {"gate",
             [](Writer& writer, const Command& command) { writer.ordering.add_gate(command.arguments.at(0), false); }},
            {"open", [](Writer& writer, const Command& command) { writer.ordering.open(command); }}};
}

} // namespace bufscope::code
