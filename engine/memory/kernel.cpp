// The user's kernels.
#include "core/errors.hpp"
#include "core/values.hpp"
#include "memory/allocate.hpp"
#include "memory/plan.hpp"

namespace bufscope {
namespace detail {

namespace {

void check_parameter(const KernelState& kernel, std::size_t index, const KernelArgument& argument) {
    if (!kernel.built->parameters) {
        return;
    }
    const backend::Kernel::Parameter& parameter = kernel.built->parameters->at(index);
    const bool is_buffer = argument.buffer.has_value();
    if (parameter.is_buffer.value_or(is_buffer) != is_buffer) {
        refuse(ErrorCode::bad_value, "parameter {} of {} is {}", index + 1, kernel.entry,
               is_buffer ? "a value: give it as u32:7 or the like" : "a pointer: give it a buffer");
    }
    const std::uint64_t bytes = is_buffer ? sizeof(std::uint64_t) : argument.value.size();
    if (parameter.bytes.value_or(bytes) != bytes) {
        refuse(ErrorCode::bad_value, "parameter {} of {} has {} B, but the {} given has {} B", index + 1, kernel.entry,
               *parameter.bytes, is_buffer ? "pointer" : argument.type.name(), bytes);
    }
}

Operand buffer_operand(const KernelState& kernel, std::size_t index, const AnyBuffer& buffer) {
    const Piece piece = buffer;
    if (piece.bytes == 0) {
        refuse(ErrorCode::bad_value, "argument {} is an empty range", index + 1);
    }
    if (piece.allocation().memory->host_only) {
        refuse(ErrorCode::unsupported,
               "argument {} is pinned memory, which this device's kernels cannot use: clone it with kind=default",
               index + 1);
    }
    if (&piece.engine() != kernel.device) {
        refuse(ErrorCode::unsupported,
               "argument {} is in the memory of {}, which a kernel on {} cannot reach: move or clone it there",
               index + 1, piece.engine().info().id, kernel.device->info().id);
    }
    // A kernel gets a pitched buffer's start, and does its own stepping.
    check_sub_buffer(piece.region->whole() && !piece.contiguous() ? buffer.slice(0, 1) : buffer);
    const bool writes = piece.allocation().placement.kernel_access != Access::read;
    return {piece, writes ? Touch::Access::possibly_written : Touch::Access::read};
}

} // namespace

std::vector<Hop> launch_hops(std::span<const Operand> operands, const DeviceState& device) {
    const HopPoint kernel{HopPoint::Sort::kernel, device.info().id};
    std::vector<Hop> hops;
    for (const Operand& operand : operands) {
        HopList way(point_of(operand.piece));
        way.go(kernel, "may read", Hop::Load::possibly);
        add_hops(hops, operand.writes() ? way.go(point_of(operand.piece), "may write", Hop::Load::possibly) : way);
    }
    return hops;
}

} // namespace detail

Kernel::Kernel(const Device& device, const std::string& source, const std::string& entry) {
    const Ability& ability = device.info().user_kernels;
    if (!ability.available) {
        refuse(ErrorCode::unsupported, "{} cannot build kernels: {}", device.id(), ability.reason);
    }
    detail::DeviceState& state = detail::Inside::of(device);
    state_ =
        std::make_shared<detail::KernelState>(detail::KernelState{&state, entry, state.driver->compile(source, entry)});
}

Device Kernel::device() const {
    return detail::Inside::device(*state_->device);
}

const std::string& Kernel::entry() const {
    return state_->entry;
}

const std::string& Kernel::build_log() const {
    return state_->built->build_log;
}

Event Kernel::launch(const std::vector<KernelArgument>& arguments, const Grid& grid, const How& how) const {
    if (const std::uint64_t group = check_grid(grid); group > state_->built->max_group_items) {
        refuse(ErrorCode::bad_value, "a group of {} items is too large: {} allows {}", group, entry(),
               state_->built->max_group_items);
    }
    if (const auto& parameters = state_->built->parameters; parameters && parameters->size() != arguments.size()) {
        refuse(ErrorCode::bad_value, "{} takes {} arguments, not {}", entry(), parameters->size(), arguments.size());
    }
    detail::Operation operation{.name = "kernel " + entry(), .device = state_->device};
    std::vector<backend::Argument> raw;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        detail::check_parameter(*state_, i, arguments[i]);
        if (arguments[i].buffer) {
            operation.operands.push_back(detail::buffer_operand(*state_, i, *arguments[i].buffer));
            const detail::Piece& piece = operation.operands.back().piece;
            raw.push_back({.place = piece.root_place(), .span_bytes = piece.region->layout.span_bytes()});
            continue;
        }
        raw.push_back({.value = arguments[i].value, .lanes = arguments[i].type.lanes});
        if (!state_->device->info().little_endian) {
            swap_lanes(raw.back().value, arguments[i].type.lane_bytes());
        }
    }
    operation.plan = {state_->device, Route::kernel, state_->device->driver->kernel_call(),
                      [kernel = state_, raw = std::move(raw), grid](backend::Queue& queue) {
                          queue.launch(*kernel->built, raw, grid);
                      },
                      launch_hops(operation.operands, *state_->device)};
    return submit(std::move(operation), how);
}

} // namespace bufscope
