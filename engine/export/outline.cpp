#include "export/outline.hpp"

#include "commands/options.hpp"
#include "core/amount.hpp"
#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace bufscope::outline {
namespace {

void require_contiguous(const Part& part, std::string_view what) {
    if (!part.contiguous()) {
        refuse(ErrorCode::unsupported, "{} needs a range without gaps: take one row, or clone it", what);
    }
}

/// Another name for these bytes.
Buffer alias_of(const Part& part, Buffer::Role role) {
    Buffer alias = *part.buffer;
    alias.role = role;
    alias.parent = part.buffer;
    alias.array = nullptr;
    alias.address_bytes += part.start_bytes;
    alias.bytes = part.bytes;
    if (!part.whole()) {
        alias.layout = {part.root_offset(), part.type().bytes(), {part.count()}};
    }
    return alias;
}

Buffer view_of(const Part& part, const Command& command) {
    Buffer view = alias_of(part, Buffer::Role::view);
    view.type = Type::parse(command.arguments.at(2));
    Layout& layout = view.layout;
    const std::uint64_t size = view.type.bytes();
    const std::optional<std::string> shape = command.option("shape");
    if (!shape && command.option("strides")) {
        refuse(ErrorCode::syntax, "strides= needs shape=");
    }
    const bool retypes_rows = !shape && part.whole() && !layout.contiguous() &&
                              (layout.stride_bytes.back() == layout.element_bytes || size == layout.element_bytes);
    if (!retypes_rows) {
        require_contiguous(part, "this view");
        layout.shape = shape                          ? parse_shape(*shape, view.type)
                       : size == layout.element_bytes ? layout.shape
                                                      : std::vector{part.bytes / size};
        layout.stride_bytes = strides_of(command, view.type);
    } else if (size != layout.element_bytes) {
        layout.shape.back() = layout.shape.back() * layout.element_bytes / size;
        layout.stride_bytes.back() = size;
    }
    layout.element_bytes = size;
    layout.normalise();
    if (layout.count() == 0 || (!retypes_rows && layout.span_bytes() > part.bytes)) {
        refuse(ErrorCode::out_of_range, "a {} view of shape {} does not fit the range's {} B", view.type.name(),
               format_shape(layout.shape), part.bytes);
    }
    std::uint64_t bits = layout.offset_bytes + (view.root->over ? view.root->over->root_offset() : 0);
    for (const std::uint64_t stride : layout.stride_bytes) {
        bits |= stride;
    }
    if (bits % view.type.lane_bytes() != 0) {
        refuse(ErrorCode::misaligned, "a {} view must start and step at multiples of {} B", view.type.name(),
               view.type.lane_bytes());
    }
    view.bytes = layout.count() * size;
    return view;
}

Part unbounded_range(const BufferPointer& buffer, const Range& range) {
    const auto bytes = [&](const Amount& amount) {
        return amount.counts_bytes ? amount.number : amount.number * buffer->type.bytes();
    };
    if (range.index.size() == 1) {
        return {buffer, bytes(range.index[0]), buffer->type.bytes(), true, true};
    }
    const std::uint64_t start = range.start ? bytes(*range.start) : 0;
    const std::uint64_t length =
        !range.end ? buffer->bytes - start : bytes(*range.end) - (range.end_is_length ? 0 : start);
    return {buffer, start, length, range.has_end(), true};
}

bool may_be_one_device(const std::string& a, const std::string& b) {
    const auto backend = [](const std::string& spelling) { return spelling.substr(0, spelling.find(':')); };
    const auto is_id = [](const std::string& spelling) {
        const std::size_t last_letter = spelling.find_last_not_of("0123456789.");
        return last_letter == spelling.find(':') && last_letter + 1 < spelling.size();
    };
    return a == "gpu" || b == "gpu" ||
           (backend(a) == backend(b) && (!is_id(a) || !is_id(b) || a == b || a + ".0" == b || a == b + ".0"));
}

} // namespace

Settings unknown_devices() {
    const auto resolve = [named = std::vector<std::string>{}](const std::string& spelling) mutable -> std::string {
        const std::string backend = spelling.substr(0, spelling.find(':'));
        if (backend == "host") {
            return backend;
        }
        if (spelling != "gpu" && backend != "opencl" && backend != "cuda") {
            refuse(ErrorCode::no_such_device, "there is no device {}: write host, gpu, cuda:… or opencl:…",
                   quote(spelling));
        }
        auto found =
            std::ranges::find_if(named, [&](const std::string& each) { return may_be_one_device(each, spelling); });
        if (found == named.end()) {
            found = named.insert(found, spelling);
        }
        return found == named.begin() ? "default" : *found;
    };
    return {.resolve = resolve};
}

Outline::Outline(Settings settings) : settings_(std::move(settings)), device_("default") {
    device_ = device(settings_.starting_device);
}

BufferPointer Outline::find(const std::string& name) const {
    const auto found = buffers_.find(name);
    return found == buffers_.end() ? nullptr : found->second;
}

BufferPointer Outline::buffer(const std::string& name) const {
    if (BufferPointer found = find(name)) {
        return found;
    }
    refuse(ErrorCode::no_such_name, "there is no buffer {}", quote(name));
}

Part Outline::range(const std::string& text, bool unchecked) const {
    const Range parsed = Range::parse(text);
    const BufferPointer whole = buffer(parsed.name);
    if (unchecked && parsed.index.size() < 2) {
        return unbounded_range(whole, parsed);
    }
    const auto [first, count] = parsed.resolve(whole->type, whole->layout.shape);
    return {whole,     first * whole->type.bytes(), count * whole->type.bytes(), parsed.has_end(),
            unchecked, parsed.start.has_value()};
}

std::string Outline::device(const std::string& spelling) const {
    const std::string lower = to_lower(spelling);
    return lower == "default" ? device_ : lower == "cpu" ? "host" : settings_.resolve(lower);
}

std::string Outline::target_device(const Command& command) const {
    return device(command.option("on").value_or("default"));
}

Root Outline::placed(const Command& command, Root like, Type type) const {
    like.name = command.arguments.at(0);
    like.unchecked = command.unchecked;
    for (const auto& [key, value] : command.options) {
        if (key == "on") {
            like.device = device(value);
        } else if (key == "kind") {
            like.kind = parse_kind(value);
        } else if (key == "pitch") {
            like.pitched = value == "auto";
        } else if (key == "kernel") {
            like.kernel_access = parse_access(value);
        } else if (key == "host") {
            like.host_access = parse_access(value);
        } else if (key == "guard") {
            like.guard_bytes = Amount::parse(value).bytes(type);
        } else if (key == "from") {
            like.from = range(value, command.unchecked);
        }
    }
    const std::optional<std::string> flags = command.option("flags");
    const bool uses = flags ? to_lower(*flags).find("use_host_ptr") != std::string::npos
                            : like.kind == Kind::use_host_ptr || like.kind == Kind::registered;
    like.over = uses ? like.from : std::nullopt;
    return like;
}

Buffer Outline::allocate(Root root, Type type, std::vector<std::uint64_t> shape) const {
    Buffer made{.type = type, .layout = {0, type.bytes(), std::move(shape)}, .handle = buffers_made_};
    Layout& layout = made.layout;
    made.bytes = root.bytes = root.bytes != 0 ? root.bytes : layout.span_bytes();
    if (made.bytes == 0 && !root.unchecked) {
        refuse(ErrorCode::bad_value, "a buffer needs at least one element");
    }
    if (root.from && root.from->bytes < made.bytes && !root.unchecked) {
        refuse(ErrorCode::out_of_range, "the buffer needs {} B, but from= has only {} B", made.bytes, root.from->bytes);
    }
    if (root.pitched) {
        if (layout.shape.size() < 2 || made.bytes == 0) {
            refuse(ErrorCode::bad_value, "a pitch pads rows, so it needs a shape such as 480,640");
        }
        const std::uint64_t pitch = round_up(layout.shape.back() * type.bytes(), settings_.pitch_alignment_bytes);
        layout.stride_bytes.assign(layout.shape.size(), type.bytes());
        root.bytes = pitch;
        for (std::size_t i = layout.shape.size() - 1; i-- > 0;) {
            layout.stride_bytes[i] = root.bytes;
            root.bytes = checked_multiply(root.bytes, layout.shape[i]);
        }
        layout.normalise();
        root.pitch_bytes = layout.contiguous() ? 0 : pitch;
        root.bytes = root.guard_bytes == 0 ? root.bytes : layout.span_bytes();
    }
    root.id = roots_made_;
    made.root = std::make_shared<const Root>(std::move(root));
    return made;
}

Buffer Outline::make_alloc(const Command& command) const {
    const Type type = Type::parse(command.arguments.at(1));
    Root root = placed(command, {.device = device_}, type);
    const std::string amount = to_lower(command.arguments.at(2));
    if (command.unchecked && (amount == "largest" || amount == "largest+1")) {
        root.beyond_largest = amount == "largest" ? 0 : 1;
        const std::uint64_t bytes = root.bytes = settings_.largest_bytes + *root.beyond_largest;
        return allocate(std::move(root), type, {bytes / type.bytes()});
    }
    return allocate(std::move(root), type, parse_shape(amount, type));
}

Buffer Outline::make_clone(const Command& command) const {
    const bool moves = command.op == "move";
    const Part original = moves ? all_of(buffer(command.arguments.at(0))) : range(command.arguments.at(1));
    const Root& old = *original.buffer->root;
    Root like{.device = device(moves ? command.arguments.at(1) : command.option("on").value_or(old.device)),
              .kernel_access = old.kernel_access,
              .host_access = old.host_access,
              .guard_bytes = old.guard_bytes,
              .pitched = old.pitched && original.shape().size() > 1};
    like.device = moves || command.option("on") ? like.device : old.device;
    // Kinds belong to the host or to devices, and only pinned memory to both.
    like.kind = like.on_host() == old.on_host() ? old.kind : Kind::ordinary;
    Buffer twin = allocate(placed(command, std::move(like), original.type()), original.type(), original.shape());
    twin.array = original.whole() ? original.buffer->array : nullptr;
    return twin;
}

Buffer Outline::make_mapping(const Command& command) const {
    const Part part = range(command.arguments.at(1), command.unchecked);
    Buffer mapping = allocate({.name = command.arguments[0],
                               .device = "host",
                               .bytes = part.bytes,
                               .over = part,
                               .map_mode = parse_map_mode(command.arguments.at(2)),
                               .unchecked = command.unchecked},
                              part.type(), part.shape());
    mapping.role = Buffer::Role::mapping;
    mapping.parent = part.buffer;
    mapping.address_bytes = part.contiguous() ? part.root_offset() % 16 : 0;
    return mapping;
}

Buffer Outline::make_attached(const Command& command) const {
    const Type type = Type::parse(command.arguments.at(1));
    Layout layout{Amount::parse(command.option("offset").value_or("0")).bytes(type), type.bytes(),
                  parse_shape(command.arguments.at(2), type), strides_of(command, type)};
    layout.normalise();
    Root root = placed(command, {.device = device_}, type);
    root.bytes = checked_add(layout.offset_bytes, layout.span_bytes());
    Buffer attached = allocate(std::move(root), type, layout.shape);
    attached.role = Buffer::Role::attached;
    attached.bytes = layout.count() * type.bytes();
    attached.address_bytes = layout.offset_bytes;
    attached.layout = std::move(layout);
    return attached;
}

BufferPointer Outline::preview(const Command& command, const ArrayInfo* loaded) const {
    const std::string& op = command.op;
    const std::string& name = command.arguments.at(0);
    if (op != "move" && find(name)) {
        refuse(ErrorCode::bad_value, "there is already a buffer {}: free it first, or choose another name",
               quote(name));
    }
    if (op == "move" && buffer(name)->root->device == device(command.arguments.at(1))) {
        return nullptr;
    }
    Buffer made;
    if (op == "alloc") {
        made = make_alloc(command);
    } else if (op == "clone" || op == "move") {
        made = make_clone(command);
    } else if (op == "map") {
        made = make_mapping(command);
    } else if (op == "attach") {
        made = make_attached(command);
    } else if (op == "view") {
        made = view_of(range(command.arguments.at(1)), command);
    } else if (op == "sub") {
        const Part part = range(command.arguments.at(1), command.unchecked);
        require_contiguous(part, "a sub-buffer");
        made = alias_of(part, Buffer::Role::sub_buffer);
        made.handle = buffers_made_;
        made.handle_offset_bytes = made.layout.offset_bytes;
    } else if (loaded == nullptr) {
        refuse(ErrorCode::unsupported, "what load makes depends on its file");
    } else {
        made = allocate(placed(command, {.device = device_}, loaded->type), loaded->type,
                        loaded->shape.empty() ? std::vector<std::uint64_t>{1} : loaded->shape);
        made.array = std::make_shared<const ArrayInfo>(*loaded);
    }
    made.id = buffers_made_;
    made.name = name;
    return std::make_shared<const Buffer>(std::move(made));
}

BufferPointer Outline::apply(const Command& command, const ArrayInfo* loaded) {
    const std::string& op = command.op;
    if (op == "use") {
        via_ = parse_route(command.option("via").value_or("auto"));
        device_ = device(command.arguments.at(0));
    } else if (op == "free") {
        buffers_.erase(command.arguments.at(0)); // Or else it names a queue, an event or a kernel.
    } else if (op == "unmap") {
        if (buffer(command.arguments.at(0))->role != Buffer::Role::mapping) {
            refuse(ErrorCode::bad_value, "{} is no mapping: unmap takes the name that map was given",
                   command.arguments[0]);
        }
        buffers_.erase(command.arguments[0]);
    } else if (op == "alloc" || op == "view" || op == "sub" || op == "clone" || op == "move" || op == "map" ||
               op == "attach" || op == "load") {
        if (const BufferPointer made = preview(command, loaded)) {
            roots_made_ = std::max(roots_made_, made->root->id + 1);
            ++buffers_made_;
            return buffers_[made->name] = made;
        }
    }
    return nullptr;
}

} // namespace bufscope::outline
