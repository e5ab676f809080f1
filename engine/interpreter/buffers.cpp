// The commands that make, move and free buffers.
#include "commands/options.hpp"
#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "interpreter/call.hpp"
#include "memory/allocate.hpp"
#include "memory/plan.hpp"

namespace bufscope {
namespace {

/// In a dry run, checks the allocation and says so.
bool only_checked(Call& call, Type type, const std::vector<std::uint64_t>& shape, const Placement& placement) {
    if (call.dry_run) {
        detail::check_allocation(type, shape, placement);
        call.result.summary =
            fmt::format("{} on {}", format_bytes(Layout{0, type.bytes(), shape}.span_bytes()), placement.on->id());
    }
    return call.dry_run;
}

void require_unmapped(const std::string& name, const NamedBuffer& named, std::string_view operation) {
    if (named.role == BufferInfo::Role::mapping) {
        refuse(ErrorCode::mapped, "{} is a mapping, which {} cannot take: unmap it", name, operation);
    }
    if (describe_buffer(name, named).mapped) {
        refuse(ErrorCode::mapped, "{} is mapped: unmap it before {}", name, operation);
    }
}

void run_use(Call& call) {
    // The device stays closed, so that a card gets no context until it is used.
    const std::string spelling =
        to_lower(call.argument(0)) == "default" ? call.names.defaults().device : to_lower(call.argument(0));
    const DeviceInfo device =
        spelling == "host" || spelling == "cpu" ? Device::host().info() : find_device(catalog(), spelling);
    call.command.arguments[0] = call.result.device = device.id;
    call.result.summary = fmt::format("{} ({})", device.id, device.name);
    const Route via = parse_route(call.command.option("via").value_or("auto"));
    if (!call.dry_run) {
        call.names.set_defaults({device.id, via});
    }
}

void run_alloc(Call& call) {
    call.names.buffers.require_unused(call.argument(0));
    const Type type = Type::parse(call.argument(1));
    std::vector<std::uint64_t> shape;
    try {
        shape = parse_shape(call.argument(2), type);
    } catch (const Error& error) {
        throw error.code() == ErrorCode::out_of_range
            ? Error(ErrorCode::out_of_memory, fmt::format("no device has that much memory: {}", error.what()))
            : error;
    }
    const Placement placement = call.placement({.on = call.target_device()}, type);
    const std::optional<std::string> from = call.command.option("from");
    const std::optional<AnyBuffer> source = from ? std::optional(call.range(*from).part) : std::nullopt;
    if (!only_checked(call, type, shape, placement)) {
        call.name_buffer(call.argument(0),
                         {source ? AnyBuffer(type, shape, placement, *source) : AnyBuffer(type, shape, placement)});
    }
}

void run_free(Call& call) {
    const std::string& name = call.argument(0);
    Names& names = call.names;
    const auto release = [&](auto& table) {
        if (!call.dry_run) {
            table.erase(name);
        }
    };
    const bool is_buffer = names.buffers.find(name).has_value();
    if (const std::optional<Queue> queue = names.queues.find(name); queue && !is_buffer) {
        if (!call.dry_run) {
            std::erase_if(names.freed_queues, detail::has_nothing_to_report);
            names.freed_queues.push_back(*queue);
        }
        release(names.queues);
    } else if (!is_buffer && names.events.find(name)) {
        release(names.events);
    } else if (!is_buffer && names.kernels.find(name)) {
        release(names.kernels);
    } else {
        require_unmapped(name, names.buffers.at(name), "free");
        release(names.buffers);
        if (!call.dry_run) {
            names.await_queries(name);
        }
    }
}

void run_view(Call& call) {
    call.names.buffers.require_unused(call.argument(0));
    const NamedRange range = call.range(call.argument(1));
    const Type type = Type::parse(call.argument(2));
    const std::optional<std::string> shape = call.command.option("shape");
    if (!shape && call.command.option("strides")) {
        refuse(ErrorCode::syntax, "strides= needs shape=");
    }
    const AnyBuffer view = range.part.view(type, shape ? parse_shape(*shape, type) : std::vector<std::uint64_t>{},
                                           strides_of(call.command, type));
    if (view.size() == 0 && shape) {
        refuse(ErrorCode::bad_value, "a view needs at least one element, and the shape {} has none", quote(*shape));
    }
    if (view.size() == 0) {
        refuse(ErrorCode::out_of_range, "the view would be empty: the range has {} B, and one {} takes {} B",
               range.part.size_bytes(), type.name(), type.bytes());
    }
    call.name_buffer(call.argument(0), {view, BufferInfo::Role::view, range.range.name});
}

void run_sub(Call& call) {
    call.names.buffers.require_unused(call.argument(0));
    const NamedRange range = call.range(call.argument(1));
    detail::check_sub_buffer(range.part);
    call.name_buffer(call.argument(0), {call.dry_run ? range.part : range.part.sub_buffer(),
                                        BufferInfo::Role::sub_buffer, range.range.name});
}

void clone_as(Call& call, const NamedBuffer& like, const Placement& placement, bool contents) {
    const AnyBuffer& original = like.buffer;
    if (only_checked(call, original.type(), original.shape(), placement)) {
        return;
    }
    const std::optional<std::string> from = call.command.option("from");
    const AnyBuffer twin = from ? AnyBuffer(original.type(), original.shape(), placement, call.range(*from).part)
                                : original.clone(placement, false);
    if (contents && !from) {
        How how = call.how();
        std::ranges::copy(detail::pending_writes(original), std::back_inserter(how.after));
        call.ran(copy(original, twin, how).event);
        call.result.summary.clear();
    }
    call.name_buffer(call.argument(0), {.buffer = twin, .loaded = like.loaded});
}

void run_clone(Call& call) {
    call.names.buffers.require_unused(call.argument(0));
    const NamedRange range = call.range(call.argument(1));
    const AnyBuffer& original = range.part;
    const bool whole = original.shape() == range.whole.shape();
    const Placement like = detail::placement_like(original, call.target_device(original.device()));
    clone_as(call, {.buffer = original, .loaded = whole ? call.names.buffers.at(range.range.name).loaded : nullptr},
             call.placement(like, original.type()), !call.option_is("contents", "no"));
}

void run_move(Call& call) {
    const std::string& name = call.argument(0);
    const NamedBuffer named = call.names.buffers.at(name);
    const Device device = call.device(call.argument(1));
    call.command.arguments[1] = device.id();
    require_unmapped(name, named, "move");
    if (device == named.buffer.device()) {
        call.name_buffer(name, named);
        return;
    }
    const detail::Allocation* moved = &detail::Piece(named.buffer).allocation();
    for (const auto& [other, entry] : call.names.buffers.all()) {
        const detail::Allocation& allocation = detail::Piece(entry.buffer).allocation();
        if (other != name && (&allocation == moved || allocation.base == moved)) {
            refuse(ErrorCode::unsupported,
                   "{} shares its memory with {}, which would be left behind: free that first, or use clone", name,
                   other);
        }
    }
    clone_as(call, named, detail::placement_like(named.buffer, device), true);
}

void run_attach(Call& call) {
    call.names.buffers.require_unused(call.argument(0));
    const Type type = Type::parse(call.argument(1));
    const std::vector<std::uint64_t> shape = parse_shape(call.argument(2), type);
    const std::uint64_t offset = Amount::parse(call.command.option("offset").value_or("0")).bytes(type);
    const Device device = call.target_device();
    if (!device.info().attach.available) {
        refuse(ErrorCode::unsupported, "{} cannot attach: {}", device.id(), device.info().attach.reason);
    }
    const std::vector<std::byte> handle = from_hex(*call.command.option("ipc"));
    const std::vector<std::uint64_t> strides = strides_of(call.command, type);
    if (std::ranges::count(shape, 0) != 0) {
        refuse(ErrorCode::bad_value, "a buffer needs at least one element");
    }
    if (!call.dry_run) {
        const AnyBuffer all = AnyBuffer::attach(device, handle, call.option_is("writable", "yes"));
        call.name_buffer(call.argument(0),
                         {all.slice(offset, all.size() - std::min(offset, all.size())).view(type, shape, strides),
                          BufferInfo::Role::attached});
    }
}

void run_handle(Call& call) {
    const detail::Piece piece = call.range(call.argument(0)).part;
    if (piece.allocation().ready) {
        refuse(ErrorCode::unsupported, "a mapping has no handle of its own: ask its buffer");
    }
    const detail::Region& region = *piece.region;
    const std::uint64_t offset = region.layout.root_offset(region.first);
    call.result.handles = region.sub_buffer ? region.sub_buffer->handles(offset - region.sub_offset_bytes)
                                            : piece.allocation().memory->handles(offset);
    for (const auto& [key, value] : call.result.handles) {
        call.result.summary += fmt::format("{}{}={}", call.result.summary.empty() ? "" : " ", key, value);
    }
}

void run_prefetch(Call& call) {
    const Device where = call.device(call.argument(1));
    call.command.arguments[1] = where.id();
    call.ran(prefetch(call.range(call.argument(0)).part, where, call.how()));
}

void run_advise(Call& call) {
    static const std::map<std::string, Advice> advice{{"read-mostly", Advice::read_mostly},
                                                      {"prefer-device", Advice::prefer_device},
                                                      {"prefer-host", Advice::prefer_host},
                                                      {"accessed-by-device", Advice::accessed_by_device},
                                                      {"none", Advice::none}};
    const AnyBuffer range = call.range(call.argument(0)).part;
    call.dry_run ? detail::check_managed(range) : advise(range, advice.at(call.argument(1)));
}

} // namespace

Handlers buffer_handlers() {
    return {{"use", run_use},       {"alloc", run_alloc},       {"free", run_free},    {"view", run_view},
            {"sub", run_sub},       {"clone", run_clone},       {"move", run_move},    {"attach", run_attach},
            {"handle", run_handle}, {"prefetch", run_prefetch}, {"advise", run_advise}};
}

} // namespace bufscope
