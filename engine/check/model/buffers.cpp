// What the model says of commands that make, map and free buffers.
#include "check/model/numbers.hpp"
#include "check/model/prediction.hpp"
#include "commands/op.hpp"
#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "files/files.hpp"

#include <algorithm>
#include <bit>

namespace bufscope::check {
namespace {

using BufferRole = outline::Buffer::Role;

constexpr std::uint64_t map_read = 1, map_write = 2, map_discard = 4;

std::uint64_t flag_bits(const std::string& text) {
    static const std::map<std::string, std::uint64_t> known{{"cl_mem_read_write", mem::read_write},
                                                            {"cl_mem_write_only", mem::write_only},
                                                            {"cl_mem_read_only", mem::read_only},
                                                            {"cl_mem_use_host_ptr", mem::use_host},
                                                            {"cl_mem_alloc_host_ptr", mem::alloc_host},
                                                            {"cl_mem_copy_host_ptr", mem::copy_host},
                                                            {"cl_mem_host_write_only", mem::host_write_only},
                                                            {"cl_mem_host_read_only", mem::host_read_only},
                                                            {"cl_mem_host_no_access", mem::host_no_access},
                                                            {"cl_map_read", map_read},
                                                            {"cl_map_write", map_write},
                                                            {"cl_map_write_invalidate_region", map_discard}};
    std::uint64_t bits = 0;
    for (const std::string& word : split(to_lower(text), ',')) {
        bits |= known.contains(word) ? known.at(word) : parse_count(word);
    }
    return bits;
}

std::uint64_t flags_meant(const outline::Root& root) {
    constexpr std::array<std::uint64_t, 4> kernel{mem::read_write, mem::read_only, mem::write_only, 0},
        host{0, mem::host_read_only, mem::host_write_only, mem::host_no_access};
    const std::uint64_t access =
        kernel.at(static_cast<std::size_t>(root.kernel_access)) | host.at(static_cast<std::size_t>(root.host_access));
    return root.kind == Kind::use_host_ptr
               ? access | mem::use_host
               : access | (root.kind == Kind::alloc_host_ptr ? mem::alloc_host : 0) | (root.from ? mem::copy_host : 0);
}

} // namespace

outline::BufferPointer Prediction::make() {
    return step_.made = model_.outline_.preview(command_, step_.loaded.get());
}

void Prediction::hold_flags(std::uint64_t flags) {
    if (command_.option("flags") && step_.api != Api::opencl) {
        leave_open("only OpenCL has flags");
    }
    if ((flags & ~(mem::kernel_access | mem::placement | mem::host_access)) != 0) {
        leave_open("an extension may give these flags a meaning");
    }
    if ((flags & mem::host_access) != 0) {
        need(12, "host access flags");
    }
    if (std::popcount(flags & mem::kernel_access) > 1 || std::popcount(flags & mem::host_access) > 1 ||
        ((flags & mem::use_host) != 0 && (flags & mem::placement) != mem::use_host)) {
        breach(rules::contradiction);
    }
}

void Prediction::alloc() {
    const outline::BufferPointer buffer = make();
    const outline::Root& root = *buffer->root;
    const Part whole = outline::all_of(buffer);
    const std::optional<std::string> given = command_.option("flags");
    step_.flags = given ? flag_bits(*given) : flags_meant(root);
    runs_on(root.device);
    if (const KindInfo& kind = device_->kinds.at(static_cast<std::size_t>(root.kind)); !kind.available) {
        leave_open(fmt::format("it has no {} memory", to_string(root.kind)));
    }
    name_call(Area::limits, is_shared(whole) ? "clSVMAlloc" : "clCreateBuffer",
              root.kind == Kind::managed ? "cuMemAllocManaged"
              : root.kind == Kind::pool  ? "cuMemAllocAsync"
                                         : "cuMemAlloc",
              is_shared(whole) ? 20 : 10);
    if (ruled_) {
        const bool plain = !is_shared(whole) && !in_host_memory(whole) && root.kind != Kind::pool;
        if (step_.api == Api::cuda && ((step_.flags & mem::host_access) != 0 || (root.from && !root.over))) {
            leave_open("CUDA has no access flags, and no call that copies as it allocates");
        }
        if (step_.api == Api::host && root.beyond_largest) {
            leave_open("only a driver reports a largest buffer");
        }
        hold_flags(step_.flags);
        if (plain && step_.api == Api::opencl &&
            root.from.has_value() != ((step_.flags & (mem::use_host | mem::copy_host)) != 0)) {
            breach(rules::host_pointer);
        }
        if (root.bytes == 0 || root.bytes > device_->max_alloc_bytes) {
            if (step_.on_driver && (!plain || (root.kind == Kind::managed && root.bytes != 0))) {
                leave_open("this kind of memory has no rule for such a size");
            }
            breach(root.bytes == 0 ? rules::empty_buffer : rules::huge_buffer);
        }
    }
    if (root.from) {
        hold_host_side(*root.from, buffer->bytes);
        if (step_.on_driver && is_shared(whole)) {
            leave_open("clSVMAlloc takes no host pointer");
        }
        use(root.from->piece(0, buffer->bytes), false);
        step_.moves.push_back({Extent::of(whole), Extent::of(root.from->piece(0, buffer->bytes))});
        if (model_.order_.uses_unfinished(root.from->buffer->root->id)) {
            leave_open("its host memory is still in use");
        }
    }
}

void Prediction::sub() {
    const Part part = operands({argument(1)})[0];
    name_call(Area::sub_buffer, "clCreateSubBuffer", "", 11);
    const std::uint64_t parent = flags_of(*part.buffer), own = flag_bits(command_.option("flags").value_or("0"));
    step_.flags = own | (parent & mem::placement);
    for (const std::uint64_t group : {mem::kernel_access, mem::host_access}) {
        step_.flags |= (own & group) == 0 ? parent & group : 0;
    }
    if (ruled_) {
        if (is_shared(part) || part.buffer->role == BufferRole::view || part.buffer->root->guard_bytes != 0) {
            leave_open("only a plain buffer has sub-buffers");
        }
        if (std::popcount(own & mem::kernel_access) > 1 || std::popcount(own & mem::host_access) > 1) {
            leave_open("no error is named for a sub-buffer's flags that exclude each other");
        }
        hold_flags(own);
        part.bytes == 0 ? breach(rules::empty_sub) : hold_in_bounds(part, part.bytes);
        if (part.start_bytes % device_->sub_alignment_bytes != 0) {
            breach(rules::misaligned_sub);
        }
        if (part.buffer->role == BufferRole::sub_buffer) {
            breach(rules::nested_sub);
        }
        if ((own & mem::placement) != 0) {
            breach(rules::sub_placement);
        }
        const auto widens = [&](std::uint64_t limits, std::uint64_t asks) {
            return (parent & limits) != 0 && (own & asks & ~parent) != 0;
        };
        if (widens(mem::read_only | mem::write_only, mem::kernel_access) ||
            widens(mem::host_access, mem::host_read_only | mem::host_write_only)) {
            breach(rules::wider_sub);
        }
    }
    if (legal()) {
        make();
    }
}

void Prediction::clone() {
    const Part original = operands({argument(command_.op == "move" ? 0 : 1)})[0];
    const outline::BufferPointer twin = make();
    if (!twin) {
        return;
    }
    const Part whole = outline::all_of(twin);
    step_.flags = flags_meant(*twin->root);
    if (twin->root->from) {
        step_.moves.push_back({Extent::of(whole), Extent::of(twin->root->from->piece(0, twin->bytes))});
    } else if (command_.option("contents") != "no") {
        step_.family = Area::copy;
        if (!in_host_memory(whole)) {
            runs_on(twin->root->device);
        }
        transfer(original, whole);
        enqueue();
    }
}

void Prediction::load() {
    constexpr std::uint64_t max_kept_bytes = 1 << 30;
    const std::filesystem::path path = argument(1);
    const auto file = files::open_array(path, Op(command_).as<op::Load>()->options);
    step_.loaded = std::make_shared<const ArrayInfo>(file->info());
    const Part whole = outline::all_of(make());
    runs_on(whole.buffer->root->device);
    step_.flags = flags_meant(*whole.buffer->root);
    if (whole.bytes > max_kept_bytes) {
        step_.moves.push_back({Extent::of(whole), {}, Contents::from({}, whole.bytes)});
        return;
    }
    const std::uint64_t lane = Type{step_.loaded->stored}.lane_bytes();
    Bytes stored(whole.bytes / whole.type().lane_bytes() * lane);
    for (Block block = file->next(); !block.bytes.empty(); block = file->next()) {
        const Spot& spot = block.spot;
        for (std::uint64_t run = 0; run < spot.rows * spot.slices; ++run) {
            const std::uint64_t at = spot.first + run / spot.rows * spot.slice_step + run % spot.rows * spot.row_step;
            std::ranges::copy(block.bytes.subspan(run * spot.run * lane, spot.run * lane), &stored.at(at * lane));
        }
    }
    step_.moves.push_back(
        {Extent::of(whole), {}, converted(Contents::of(std::move(stored)), step_.loaded->stored, whole.type().scalar)});
}

void Prediction::free() {
    const std::string& name = argument(0);
    const outline::BufferPointer buffer = model_.outline_.find(name);
    if (!buffer) {
        if (!model_.queue_devices_.contains(name) && !model_.kernels_.contains(name) &&
            model_.order_.held(model_.order_.event(name))) {
            leave_open("the event is still held");
        }
        return;
    }
    const Part whole = operands({name})[0];
    const std::size_t root = buffer->root->id;
    // Only OpenCL keeps a buffer for the work that still needs it.
    const bool kept = step_.api == Api::opencl && !is_shared(whole) && !buffer->root->over;
    const bool lent = std::ranges::any_of(model_.outline_.buffers(), [&](const auto& other) {
        return other.second->root->over && other.second->root->over->buffer->root->id == root;
    });
    if (strict_ && (lent || buffer->role == BufferRole::mapping || (!kept && model_.order_.uses_unfinished(root)))) {
        leave_open("the memory is still in use");
    }
}

void Prediction::map() {
    const Part part = operands({argument(1)})[0];
    name_call(Area::map, is_shared(part) ? "clEnqueueSVMMap" : "clEnqueueMapBuffer", "", is_shared(part) ? 20 : 10);
    const std::string& mode = argument(2);
    const bool writes = mode != "read", reads = mode == "read" || mode == "rw";
    step_.traits.insert("for " + mode);
    if (mode == "discard") {
        need(12, "CL_MAP_WRITE_INVALIDATE_REGION");
    }
    // Before 1.2 nothing said what a map for writing starts with.
    const bool fetches = reads || (mode == "write" && (!step_.on_driver || claimed_version(*device_) >= 12));
    need(fetches && !reads ? 12 : 10, "");
    if (const std::optional<std::string> text = command_.option("flags")) {
        const std::uint64_t flags = flag_bits(*text);
        if (flags <= map_discard) {
            leave_open("valid flags are given by the mode");
        }
        need(flags < 2 * map_discard ? 12 : 10, "CL_MAP_WRITE_INVALIDATE_REGION");
        breach(rules::map_flags);
    }
    if (ruled_) {
        part.bytes == 0 ? breach(rules::empty_map) : hold_in_bounds(part, part.bytes);
        hold_to_host_access(part, reads, writes);
        for (const outline::BufferPointer& other : model_.mappings_of(part.buffer->root->id)) {
            const Part& mapped = *other->root->over;
            const bool other_writes = other->root->map_mode != MapMode::read;
            const bool overlaps = part.root_offset() < mapped.root_offset() + mapped.bytes &&
                                  mapped.root_offset() < part.root_offset() + part.bytes;
            if (is_shared(part) || (overlaps && writes != other_writes)) {
                leave_open("nothing says what must come of these two maps together");
            }
            if (overlaps && writes) {
                breach(rules::map_overlap);
            }
        }
    }
    use(part, writes, false);
    if (legal()) {
        const Part host = outline::all_of(make());
        use(host, true, false);
        step_.moves.push_back({Extent::of(host), fetches ? std::optional(Extent::of(part)) : std::nullopt});
    }
    enqueue();
}

void Prediction::unmap() {
    const outline::BufferPointer mapping = model_.outline_.buffer(argument(0));
    if (mapping->role != BufferRole::mapping) {
        leave_open("it is no mapping");
    }
    const Part &part = *mapping->root->over, host = outline::all_of(mapping);
    runs_on(in_host_memory(part) ? "host" : part.buffer->root->device);
    step_.on_driver = mapping->root->unchecked && step_.api != Api::host; // With or without the prefix.
    name_call(Area::map, is_shared(part) ? "clEnqueueSVMUnmap" : "clEnqueueUnmapMemObject", "");
    if (model_.order_.uses_unfinished(mapping->root->id)) {
        step_.rule = &rules::early_unmap;
    }
    if (parse_count(command_.option("shift").value_or("0")) != 0) {
        if (is_shared(part) || model_.mappings_of(part.buffer->root->id).size() > 1) {
            leave_open("the pointer may be that of another map");
        }
        breach(rules::stray_pointer);
    }
    const bool writes = mapping->root->map_mode != MapMode::read;
    use(part, writes, false);
    use(host, true, false);
    if (writes) {
        step_.moves.push_back({Extent::of(part), Extent::of(host)});
    }
    enqueue();
}

void Prediction::expect_info() {
    const outline::BufferPointer named = model_.outline_.buffer(argument(0));
    const bool of_mapping = named->role == BufferRole::mapping;
    const Part part = of_mapping ? *named->root->over : outline::all_of(named);
    const outline::Root& root = *part.buffer->root;
    const std::string &key = argument(1), &text = argument(2);
    const bool is_sub = named->role == BufferRole::sub_buffer, none = to_lower(text) == "none";
    runs_on(root.device);
    require_driver();
    step_.rule = &rules::answers;
    step_.traits.insert(key);
    name_call(of_mapping ? Area::map
              : is_sub   ? Area::sub_buffer
                         : Area::access,
              of_mapping ? "clEnqueueMapBuffer" : "clGetMemObjectInfo",
              key == "size" && root.kind == Kind::ordinary ? "cuMemGetAddressRange" : "",
              key == "offset" || key == "parent" ? 11 : 10);
    if (is_shared(part) || !root.unchecked || named->role == BufferRole::view || (of_mapping && key != "pointer")) {
        leave_open("the model knows only the buffers that unchecked commands made");
    }
    need((key == "flags" && is_sub) || (key == "pointer" && none) ? 12 : 10, "this answer");
    const auto points_there = [&] {
        if (none || !root.over) {
            return none && !root.over && !of_mapping;
        }
        const Part there = model_.outline_.range(Range::parse(text), true);
        return there.buffer->root == root.over->buffer->root &&
               there.root_offset() == root.over->root_offset() + part.root_offset();
    };
    // A sub-buffer inherits the flags about its host pointer too, but need not report them.
    const std::uint64_t reported = flags_of(*named) & ~(is_sub ? mem::placement : 0);
    const bool holds = key == "size"     ? Amount::parse(text).number == named->bytes
                       : key == "offset" ? Amount::parse(text).number == named->handle_offset_bytes
                       : key == "flags"  ? (flag_bits(text) & ~reported) == 0
                       : key == "parent" ? (is_sub ? named->parent == model_.outline_.find(text) : none)
                                         : points_there();
    if (!holds) {
        leave_open("the specification does not promise this answer");
    }
}

} // namespace bufscope::check
