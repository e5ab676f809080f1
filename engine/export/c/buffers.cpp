// The commands that make, map and free buffers.
#include "core/amount.hpp"
#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "export/c/writer.hpp"

namespace bufscope::code {
namespace {

/// A sub-buffer must start at a multiple of the device's alignment, which is at most this on the drivers that we know.
constexpr std::uint64_t front_guard_step = 4096;

Kind nearest_kind(Kind kind, ProgramTarget target) {
    static const std::map<Kind, Kind> for_opencl{{Kind::managed, Kind::svm_coarse},
                                                 {Kind::mapped, Kind::alloc_host_ptr},
                                                 {Kind::write_combined, Kind::alloc_host_ptr},
                                                 {Kind::registered, Kind::use_host_ptr},
                                                 {Kind::pool, Kind::ordinary},
                                                 {Kind::huge, Kind::ordinary},
                                                 {Kind::locked, Kind::pinned}};
    static const std::map<Kind, Kind> for_cuda{
        {Kind::svm_coarse, Kind::managed},      {Kind::svm_fine, Kind::managed}, {Kind::alloc_host_ptr, Kind::mapped},
        {Kind::use_host_ptr, Kind::registered}, {Kind::huge, Kind::ordinary},    {Kind::locked, Kind::pinned}};
    const std::map<Kind, Kind>& others = target == ProgramTarget::cuda ? for_cuda : for_opencl;
    return others.contains(kind) ? others.at(kind) : kind;
}

Made allocate_on_host(Listing& out, const outline::Root& root) {
    const Place place{Place::Space::host, out.name("host", root.name)};
    const std::string size = size_text(root.bytes);
    out.define("unsigned char *", place.base, "allocate_pages(" + size + ")");
    if (root.kind == Kind::huge) {
        out.line("require(madvise({}, {}, MADV_HUGEPAGE) == 0, \"huge pages\");", place.base, size);
    } else if (root.kind == Kind::locked || root.kind == Kind::pinned) {
        out.line("require(mlock({}, {}) == 0, \"the right to lock this much memory\");", place.base, size);
    }
    return {place, place, {fmt::format("munmap({}, {});", place.base, size)}};
}

/// Part of another object. On OpenCL it is a sub-buffer, and those do not nest.
ObjectPointer inner_object(Writer& writer, const std::string& name, const ObjectPointer& outer, std::uint64_t offset,
                           std::uint64_t bytes) {
    Object inner{{outer->place + offset}, bytes, outer->host_access, outer, true, offset};
    inner.host = outer->host ? std::optional(*outer->host + offset) : std::nullopt;
    if (outer->place.space == Place::Space::object) {
        const auto [root, start] = inner.outermost();
        static_cast<Made&>(inner) = writer.api.sub(name, root->place + start, bytes, {});
    }
    return writer.ordering.owned(std::move(inner));
}

void write_alloc(Writer& writer, const Command& command) {
    writer.allocate(*writer.outline.apply(command));
}

void write_view(Writer& writer, const Command& command) {
    const outline::BufferPointer view = writer.outline.apply(command);
    writer.objects[view->name] = writer.objects.at(view->parent->name);
    writer.out.note("A view needs no call: the commands that use it name the same bytes.");
}

void write_sub(Writer& writer, const Command& command) {
    const Operand range = writer.operand(command.arguments.at(1), false);
    const std::string name = writer.outline.apply(command)->name;
    writer.objects[name] = inner_object(writer, name, range.object, range.part.handle_offset(), range.part.bytes);
    if (range.object->place.space != Place::Space::object) {
        writer.out.note("Memory with an address needs no sub-buffer: an offset does the same.");
    }
}

void write_clone(Writer& writer, const Command& command) {
    Operand original = writer.operand(command.arguments.at(command.op == "move" ? 0 : 1), false);
    original.follows_all = true;
    const outline::BufferPointer twin = writer.outline.apply(command);
    if (!twin) {
        writer.out.note("It is there already.");
        return;
    }
    writer.allocate(*twin);
    if (command.option("contents") != "no" && !command.option("from")) {
        writer.submit_transfer(command, original, writer.operand(outline::all_of(twin), true));
    }
}

void write_free(Writer& writer, const Command& command) {
    const std::string& name = command.arguments.at(0);
    if (writer.objects.erase(name) == 0 && !writer.ordering.forget(name)) {
        writer.kernels.erase(name);
    }
    writer.outline.apply(command);
}

enum class MapRoute { driver, in_place, staged };

MapRoute map_route(const Writer& writer, const Operand& range) {
    if (!range.part.contiguous() || range.part.bytes == 0) {
        return MapRoute::staged;
    }
    if (range.object->host || nearest_kind(range.part.buffer->root->kind, writer.api.target) == Kind::managed) {
        return MapRoute::in_place;
    }
    return writer.api.target == ProgramTarget::opencl ? MapRoute::driver : MapRoute::staged;
}

void write_map(Writer& writer, const Command& command) {
    const Operand range = writer.operand(command.arguments.at(1), command.arguments.at(2) != "read");
    const outline::BufferPointer mapping = writer.outline.apply(command);
    const Place pointer{Place::Space::host, writer.out.name("map", mapping->name)};
    const ObjectPointer object = writer.objects[mapping->name] =
        writer.ordering.owned(Object{{pointer, pointer}, range.part.bytes, Access::read_write, range.object});
    const MapRoute route = map_route(writer, range);
    const MapMode mode = *mapping->root->map_mode;
    const auto write = [&writer, range, pointer, object, route, mode](const Enqueue& how) {
        if (route == MapRoute::driver) {
            writer.api.map(how, pointer.base, range.place(), range.part.bytes, map_flags(mode));
        } else if (route == MapRoute::in_place) {
            writer.out.note("The host reaches this memory where it is.");
            const Place place = range.object->host.value_or(range.object->place) + range.part.handle_offset();
            writer.out.define("unsigned char *", pointer.base,
                              (place.on_host() ? "" : "(unsigned char *)") + place.text());
        } else {
            writer.out.note("No call maps this range, so a copy stands in for it.");
            writer.out.define("unsigned char *", pointer.base,
                              fmt::format("(unsigned char *)allocate({})", size_text(range.part.bytes)));
            object->release = {fmt::format("free({});", pointer.base)};
            if (mode != MapMode::discard) {
                writer.transfer(how, Span::of(range), Span::in(*object, 0, range.part.bytes));
            }
        }
    };
    writer.run(command, {range, {outline::all_of(mapping), object, true, true}}, write, route == MapRoute::driver);
}

void write_unmap(Writer& writer, const Command& command) {
    Operand mapping = writer.operand(command.arguments.at(0), true);
    mapping.follows_all = true;
    writer.outline.apply(command);
    writer.objects.erase(command.arguments[0]);
    const outline::Root& root = *mapping.part.buffer->root;
    const Operand range{*root.over, mapping.object->parent, root.map_mode != MapMode::read};
    const MapRoute route = map_route(writer, range);
    const auto write = [&writer, range, mapping, route](const Enqueue& how) {
        if (route == MapRoute::driver) {
            writer.api.unmap(how, range.place(), mapping.place());
        } else if (route == MapRoute::staged && range.writes) {
            writer.transfer(how, Span::of(mapping), Span::of(range));
        }
    };
    writer.run(command, {range, mapping}, write, route == MapRoute::driver);
}

void write_hint(Writer& writer, const Command& command) {
    const Operand range = writer.operand(command.arguments.at(0), false);
    const bool is_managed = nearest_kind(range.part.buffer->root->kind, ProgramTarget::cuda) == Kind::managed;
    if (!is_managed || !range.part.contiguous()) {
        refuse(ErrorCode::unsupported, "only a run of managed memory takes hints");
    }
    if (command.op == "advise") {
        writer.api.advise(range.place(), range.part.bytes, command.arguments.at(1));
        return;
    }
    const bool to_host = writer.outline.device(command.arguments.at(1)) == "host";
    const bool can = writer.api.target == ProgramTarget::cuda;
    const auto write = [&writer, range, to_host, can](const Enqueue& how) {
        can ? writer.api.migrate(how, range.place(), range.part.bytes, to_host)
            : writer.out.note("The driver moves shared virtual memory by itself.");
    };
    writer.run(command, {range}, write, can);
}

void write_handle(Writer& writer, const Command& command) {
    const Place place = writer.operand(command.arguments.at(0), false).place();
    writer.out.line("printf(\"%s is at byte {} of %p\\n\", {}, (void *){});", place.offset_bytes,
                    writer.out.label(command.arguments[0]), place.base);
}

void write_load(Writer& writer, const Command& command) {
    const Files::Source& source = writer.step->file.value();
    const outline::BufferPointer buffer = writer.outline.apply(command, &source.info);
    writer.allocate(*buffer);
    const Operand target = writer.operand(outline::all_of(buffer), true);
    writer.run(command, {target}, [&](const Enqueue& how) {
        writer.transfer(how, Span::of_array(load_file(writer.out, source), buffer->bytes), Span::of(target));
    });
}

void write_save(Writer& writer, const Command& command) {
    Operand range = writer.operand(command.arguments.at(0), false);
    range.follows_all = true;
    writer.run(command, {range}, [&](const Enqueue& how) {
        const std::string values = writer.fetch(how, range, "values");
        writer.reproducer ? writer.out.line("(void){}; // A reproducer writes no file.", values)
                          : save_file(writer.out, command, range.part, values);
    });
}

std::array<Span, 2> guards_of(const Object& guarded) {
    return {Span::in(*guarded.parent, 0, guarded.parent_offset),
            Span::in(*guarded.parent, guarded.parent_offset + guarded.bytes, guarded.back_guard_bytes)};
}

} // namespace

std::string map_flags(MapMode mode) {
    constexpr std::array flags{"CL_MAP_READ,CL_MAP_WRITE", "CL_MAP_READ", "CL_MAP_WRITE",
                               "CL_MAP_WRITE_INVALIDATE_REGION"};
    return flags.at(static_cast<std::size_t>(mode));
}

ObjectPointer Writer::allocate(const outline::Buffer& buffer) {
    const outline::Root& root = *buffer.root;
    std::optional<Operand> from;
    if (root.from) {
        from = operand(root.from->piece(0, buffer.bytes), false);
        from->follows_all = true;
        if (!from->object->host) {
            refuse(ErrorCode::bad_value, "from= needs memory on the host, and {} is not", from->part.buffer->name);
        }
    }
    Request request{root.name, nearest_kind(root.kind, api.target), root.bytes, root.kernel_access, root.host_access};
    if (request.kind != root.kind && !root.on_host()) {
        out.note(fmt::format("There is no {} memory here, and {} is the nearest kind.", to_string(root.kind),
                             to_string(request.kind)));
    }
    // Only a kernel can overrun a buffer, so memory that no kernel uses goes without guards.
    const std::uint64_t back = root.on_host() || root.over ? 0 : root.guard_bytes;
    const std::uint64_t front = round_up(back, front_guard_step);
    request.bytes = checked_add(request.bytes, checked_add(front, back));
    request.name += back == 0 ? "" : "_with_guards";
    Object made{.bytes = request.bytes};
    if (root.over) {
        made.parent = from->object;
        request.from = *from->object->host + from->part.handle_offset();
    } else if (request.kind == Kind::use_host_ptr && !root.on_host()) {
        made.parent = ordering.owned(Object{allocate_on_host(out, {.name = root.name, .bytes = request.bytes})});
        request.from = made.parent->place;
    }
    static_cast<Made&>(made) = root.on_host() ? allocate_on_host(out, root) : api.allocate(request);
    made.host_access = made.place.space == Place::Space::object ? root.host_access : Access::read_write;
    ObjectPointer object = ordering.owned(std::move(made));
    if (back != 0) {
        object = inner_object(*this, root.name, object, front, root.bytes);
        object->back_guard_bytes = back;
        arm_guards(ordering.at_once(), *object);
    }
    objects[buffer.name] = object;
    if (from && !root.over) {
        // Waits for the work that writes `from`.
        run({.op = "alloc"}, {*from}, [](const Enqueue&) {});
        transfer(object->host ? Enqueue{} : ordering.at_once(), Span::of(*from),
                 Span::of({outline::all_of(outline.buffer(buffer.name)), object}));
    }
    return object;
}

void Writer::arm_guards(const Enqueue& how, const Object& guarded) {
    const std::string pattern =
        temporary("guard", Scalar::u8, fmt::format("allocate_guard({})", size_text(guarded.parent_offset)));
    for (const Span& guard : guards_of(guarded)) {
        transfer(how, Span::of_array(pattern, guard.bytes()), guard);
    }
}

std::string Writer::inspect_guards(const Enqueue& how, const Object& guarded, const std::string& name) {
    std::vector<std::string> counts;
    for (const Span& guard : guards_of(guarded)) {
        const char* side = counts.empty() ? "before" : "behind";
        const std::string size = size_text(guard.bytes());
        const std::string found = temporary(side, Scalar::u8, "allocate(" + size + ")");
        transfer(how, guard, Span::of_array(found, guard.bytes()));
        counts.push_back(fmt::format("overrun_bytes({}, {}, {})", out.label(side + (" " + name)), found, size));
    }
    return join(counts, " + ");
}

Handlers buffer_writers() {
    return {{"use", [](Writer& writer, const Command& command) { writer.outline.apply(command); }},
            {"alloc", write_alloc},
            {"view", write_view},
            {"sub", write_sub},
            {"clone", write_clone},
            {"move", write_clone},
            {"free", write_free},
            {"map", write_map},
            {"unmap", write_unmap},
            {"prefetch", write_hint},
            {"advise", write_hint},
            {"handle", write_handle},
            {"load", write_load},
            {"save", write_save}};
}

} // namespace bufscope::code
