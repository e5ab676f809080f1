// What the model says of commands that move bytes.
#include "check/model/numbers.hpp"
#include "check/model/prediction.hpp"
#include "commands/options.hpp"
#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/values.hpp"

#include <algorithm>
#include <bit>

namespace bufscope::check {
namespace {

Bytes values_of(const Command& command, Type type) {
    return parse_values(type, std::span(command.arguments).subspan(1));
}

/// Of two blocks with as many rows each, whose rows ascend.
bool rows_overlap(const Extent& a, const Extent& b) {
    const auto starts = [](const Extent& extent) {
        std::vector<std::uint64_t> all;
        for (const Strip& strip : extent.strips) {
            for (std::uint64_t row = 0; row < strip.rows; ++row) {
                all.push_back(strip.offset_bytes + row * strip.pitch_bytes);
            }
        }
        return all;
    };
    const std::uint64_t width = a.strips.front().bytes;
    const std::vector<std::uint64_t> others = starts(b);
    return std::ranges::any_of(starts(a), [&](std::uint64_t start) {
        const auto next = std::ranges::lower_bound(others, start + width);
        return next != others.begin() && *std::prev(next) + width > start;
    });
}

/// The specification's own test finds two blocks apart if one fits the gaps between the other's rows or slices.
bool fits_the_gaps(const Extent& a, const Extent& b, const Rect& rect) {
    const std::uint64_t distance = std::max(a.begin(), b.begin()) - std::min(a.begin(), b.begin());
    const auto fits = [&](std::uint64_t length, std::uint64_t pitch) {
        return distance % pitch >= length && distance % pitch + length <= pitch;
    };
    return fits(rect.size[0], rect.source.row_pitch) ||
           fits((rect.size[1] - 1) * rect.source.row_pitch + rect.size[0], rect.source.slice_pitch);
}

} // namespace

void Prediction::hold_host_side(const Part& part, std::uint64_t bytes) {
    if (!in_host_memory(part) || part.start_bytes > part.buffer->bytes ||
        bytes > part.buffer->bytes - part.start_bytes) {
        leave_open("the host's side of a call must be host memory, and large enough");
    }
}

void Prediction::store(const Part& target, std::uint64_t bytes, Contents data) {
    if (step_.api == Api::host && target.has_end && target.bytes != bytes) {
        leave_open("the range does not match its data");
    }
    const Part written = outline::fitted(target, bytes);
    hold_in_bounds(written, bytes);
    use(written, true);
    if (legal()) {
        step_.moves.push_back({Extent::of(written), {}, std::move(data)});
    }
}

void Prediction::transfer(const Part& source, const Part& target) {
    hold_in_bounds(source, source.bytes);
    use(source, false);
    const Type from = source.type(), to = target.type();
    if (!step_.on_driver && command_.op == "copy" && command_.option("as") != "bytes" &&
        (from.scalar != to.scalar || from.complex != to.complex)) {
        if (from.complex && !to.complex) {
            leave_open("complex values do not convert to real ones");
        }
        const bool to_complex = to.complex && !from.complex;
        store(target, source.bytes / from.lane_bytes() * to.lane_bytes() * (to_complex ? 2 : 1),
              converted(model_.memory_.read(Extent::of(source)), from.scalar, to.scalar, to_complex));
        return;
    }
    if (!step_.on_driver && source.type().scalar != target.type().scalar && command_.op != "copy") {
        leave_open("the model does not follow a transfer between types");
    }
    store(target, source.bytes, {});
    if (legal()) {
        step_.moves.back().source = Extent::of(source);
    }
}

void Prediction::hold_apart(const Part& source, const Part& target, bool overlap) {
    const outline::Buffer &from = *source.buffer, &to = *target.buffer;
    if (from.root != to.root) {
        return;
    }
    step_.traits.emplace("within one buffer");
    if (from.handle == to.handle || step_.api != Api::opencl) {
        return overlap ? breach(rules::overlap) : void();
    }
    if (from.role != outline::Buffer::Role::sub_buffer || to.role != outline::Buffer::Role::sub_buffer) {
        leave_open("a copy between a buffer and its own sub-buffer is undefined");
    }
    if (overlap) {
        breach(rules::sibling_overlap);
    } else if (from.handle_offset_bytes < to.handle_offset_bytes + to.bytes &&
               to.handle_offset_bytes < from.handle_offset_bytes + from.bytes) {
        leave_open("a copy between sub-buffers that overlap elsewhere is undefined");
    }
}

void Prediction::write() {
    const std::optional<std::string> from = command_.option("from");
    const std::vector<Part> parts = operands(from ? std::vector{argument(0), *from} : std::vector{argument(0)});
    const bool shared = is_shared(parts[0]);
    name_call(Area::read_write, shared ? "clEnqueueSVMMemcpy" : "clEnqueueWriteBuffer", "cuMemcpyHtoDAsync");
    hold_to_host_access(parts[0], false, true);
    if (from) {
        hold_host_side(parts[1], parts[1].bytes);
        transfer(parts[1], parts[0]);
    } else {
        Bytes values = values_of(command_, parts[0].type());
        const std::uint64_t bytes = values.size();
        store(parts[0], bytes, bytes == 0 ? Contents() : Contents::of(std::move(values)));
        pageable_ = true;
    }
    enqueue();
}

void Prediction::read() {
    const std::optional<std::string> into = command_.option("into");
    const std::vector<Part> parts = operands(into ? std::vector{argument(0), *into} : std::vector{argument(0)});
    const Part& source = parts[0];
    name_call(Area::read_write, is_shared(source) ? "clEnqueueSVMMemcpy" : "clEnqueueReadBuffer", "cuMemcpyDtoHAsync");
    if (command_.op == "read" || step_.on_driver) {
        hold_to_host_access(source, true, false);
    }
    if (into) {
        hold_host_side(parts[1], source.bytes);
        transfer(source, parts[1]);
        return enqueue();
    }
    if (strict_ && command_.option("event")) {
        leave_open("a read that does not block needs into=");
    }
    if (command_.op == "expect" &&
        (command_.option("from") || command_.option("finite") || command_.option("atol") || command_.option("rtol"))) {
        leave_open("the model expects only exact values");
    }
    hold_in_bounds(source, source.bytes);
    use(source, false);
    enqueue();
    if (legal()) {
        step_.shown = source;
        step_.expected = step_.races ? Contents() : model_.memory_.read(Extent::of(source));
        step_.moves.push_back({{Extent::shown, {{0, source.bytes}}}, Extent::of(source)});
    }
    if (command_.op == "expect" && legal()) {
        const Bytes wanted = values_of(command_, source.type());
        bool holds = wanted.size() == source.bytes && step_.expected.known_bytes() == source.bytes;
        const Bytes known = step_.expected.sample(0, wanted.size()).bytes;
        for (std::size_t at = 0; holds && at < wanted.size(); at += source.type().lane_bytes()) {
            holds = lanes_equal(source.type().scalar, &wanted[at], &known[at]);
        }
        if (!holds) {
            leave_open("the model does not expect these values");
        }
    }
}

void Prediction::fill() {
    const Part target = operands({argument(0)})[0];
    Bytes pattern = values_of(command_, target.type());
    const std::uint64_t width = pattern.size();
    if (step_.on_driver && step_.api == Api::cuda && width != 1 && width != 2 && width != 4) {
        leave_open("CUDA fills only with patterns of 1, 2 and 4 bytes");
    }
    name_call(Area::fill, is_shared(target) ? "clEnqueueSVMMemFill" : "clEnqueueFillBuffer",
              fmt::format("cuMemsetD{}Async", 8 * width), 12);
    step_.traits.insert(fmt::format("pattern of {}", width));
    if (ruled_ && (!std::has_single_bit(width) || width > 128)) {
        breach(rules::pattern_size);
    }
    const bool uneven = target.bytes % width != 0, misaligned = ruled_ && target.handle_offset() % width != 0;
    const bool svm = step_.on_driver && is_shared(target);
    if (uneven) {
        breach(misaligned ? rules::pattern_both : svm ? rules::svm_pattern_rest : rules::pattern_rest);
    } else if (misaligned) {
        breach(svm ? rules::svm_pattern_offset : rules::pattern_offset);
    }
    // The surplus lets a diagnosis try a fill that ran on.
    store(target, target.bytes, Contents::repeating(std::move(pattern), target.bytes + 4096));
    enqueue();
}

void Prediction::generate() {
    const Part target = operands({argument(0)})[0];
    const Scalar scalar = target.type().scalar;
    const std::string& data = argument(1);
    const std::optional<std::string> seed = command_.option("seed");
    step_.family = Area::fill;
    if (data == "random" && !seed) {
        leave_open("random data needs its seed");
    }
    store(target, target.bytes,
          data == "random" ? noise(scalar, parse_count(*seed), target.bytes)
          : data == "iota" ? counting(scalar, 0, 1, target.bytes)
                           : counting(scalar, target.buffer->address_bytes + target.start_bytes,
                                      target.type().lane_bytes(), target.bytes));
    enqueue();
}

void Prediction::copy() {
    if (command_.arguments.size() % 2 != 0) {
        leave_open("a source has no target");
    }
    std::vector<std::string> target_first = command_.arguments;
    std::swap(target_first[0], target_first[1]);
    std::vector<Part> parts = operands(target_first);
    std::swap(parts[0], parts[1]);
    const Part &source = parts[0], &target = parts[1];
    name_call(Area::copy, is_shared(source) ? "clEnqueueSVMMemcpy" : "clEnqueueCopyBuffer", "cuMemcpyDtoDAsync");
    if (step_.on_driver &&
        (is_shared(source) != is_shared(target) || in_host_memory(source) || in_host_memory(target))) {
        leave_open("no one call copies between these kinds of memory");
    }
    for (std::size_t i = 0; i < parts.size(); i += 2) {
        transfer(parts[i], parts[i + 1]);
    }
    if (ruled_) {
        const std::uint64_t from = source.root_offset(), to = target.root_offset();
        hold_apart(source, target, std::min(from - to, to - from) < source.bytes);
    }
    enqueue();
}

Extent Prediction::block(const Part& part, const Rect::Side& side, const Rect& rect, bool host_side, bool transfer) {
    const auto [width, height, depth] = rect.size;
    const auto [x, y, z] = side.origin;
    if (x >= side.row_pitch) {
        step_.traits.emplace("origin past its row");
    }
    if (side.row_pitch < width) {
        breach(rules::row_pitch);
    }
    const bool too_short = side.slice_pitch / side.row_pitch < height, uneven = side.slice_pitch % side.row_pitch != 0;
    if (too_short != uneven && transfer) {
        need(31, "the rule against a read's or write's slice pitch that is only too small or only uneven");
    }
    if (too_short || uneven) {
        breach(!uneven ? rules::short_slice : too_short ? rules::slice_pitch : rules::uneven_slice);
    }
    if (step_.on_driver && step_.api == Api::cuda &&
        (x > side.row_pitch - width || y > side.slice_pitch / side.row_pitch - height || side.row_pitch >= 1U << 31)) {
        leave_open("CUDA needs a block to lie within its rows and slices, and limits their pitch");
    }
    // Exact below 2^64, and never wrapping.
    const auto offset = [&](long double column, long double row, long double slice) {
        return column + row * static_cast<long double>(side.row_pitch) +
               slice * static_cast<long double>(side.slice_pitch);
    };
    const long double start = offset(x, y, z), end = start + offset(width, height - 1, depth - 1);
    const auto room = static_cast<long double>(part.buffer->bytes) - static_cast<long double>(part.start_bytes);
    if (ruled_ && end > room) {
        if (host_side || part.buffer->role == outline::Buffer::Role::view || part.buffer->root->guard_bytes != 0) {
            leave_open("the driver does not know where this memory ends");
        }
        breach(end >= 0x1p64L ? rules::wraps : bounds_of(part));
    }
    Extent extent{part.buffer->root->id};
    if (legal()) {
        if (ruled_ && !host_side && start + offset(0, 0, depth) > room) {
            step_.rule = &rules::tight_block;
        }
        note_size(width * height * depth);
        constexpr std::uint64_t max_rows = 1 << 22;
        if (height > max_rows / depth) {
            leave_open(fmt::format("the model follows at most {} rows", max_rows));
        }
        for (std::uint64_t slice = 0; slice < depth; ++slice) {
            extent.strips.push_back({part.root_offset() + static_cast<std::uint64_t>(start) + slice * side.slice_pitch,
                                     width, height, side.row_pitch});
        }
    }
    return extent;
}

void Prediction::copy_rect() {
    const std::vector<Part> parts = operands({argument(1), argument(0)});
    const Part &target = parts[0], &source = parts[1];
    const bool from_host = step_.on_driver && in_host_memory(source),
               to_host = step_.on_driver && in_host_memory(target);
    name_call(Area::rect,
              from_host ? "clEnqueueWriteBufferRect"
              : to_host ? "clEnqueueReadBufferRect"
                        : "clEnqueueCopyBufferRect",
              "cuMemcpy3DAsync", 11);
    if (step_.on_driver && (is_shared(source) || is_shared(target))) {
        leave_open("shared virtual memory has no blocks");
    }
    if (from_host || to_host) {
        hold_to_host_access(to_host ? source : target, to_host, from_host);
    }
    const Rect rect = outline::with_pitches(rect_of(command_));
    step_.traits.emplace(rect.size[2] > 1 ? "3-D" : "flat");
    use(source, false);
    use(target, true);
    if (std::ranges::count(rect.size, 0) != 0) {
        breach(rules::empty_block);
        return enqueue();
    }
    const Extent from = block(source, rect.source, rect, from_host, from_host || to_host),
                 to = block(target, rect.target, rect, to_host, from_host || to_host);
    const bool same_rows = rect.source.row_pitch == rect.target.row_pitch,
               same_slices = rect.source.slice_pitch == rect.target.slice_pitch;
    if (ruled_ && from.root == to.root) {
        const bool near = legal() && from.begin() < to.end() && to.begin() < from.end();
        const bool overlap = near && rows_overlap(from, to);
        if (step_.on_driver && step_.api == Api::opencl && source.buffer->handle == target.buffer->handle) {
            if (same_rows != same_slices) {
                need(31, "the rule against one unequal pitch within one buffer");
            } else if (near && same_rows && overlap == fits_the_gaps(from, to, rect)) {
                leave_open("the specification can be read both ways about these two blocks");
            }
            same_rows&& same_slices ? void() : breach(rules::unequal_pitches);
        }
        hold_apart(source, target, overlap);
        step_.rule = near && legal() ? &rules::interleaved : step_.rule;
    }
    if (legal()) {
        step_.moves.push_back({to, from});
    }
    enqueue();
}

/// CUDA takes these hints only from a device that shares managed memory with a running CPU, as one under WSL2 does not.
void Prediction::require_migration(const Part& part) {
    if (step_.api == Api::cuda && part.buffer->root->kind == Kind::managed &&
        std::ranges::count(device_->extensions, "concurrent-managed-access") == 0) {
        step_.dispensable = !command_.option("event") && !command_.option("after");
        leave_open("the device has no concurrent managed access, which prefetch and advise need");
    }
}

void Prediction::advise() {
    require_migration(operands({argument(0)})[0]);
}

void Prediction::prefetch() {
    const Part part = operands({argument(0)})[0];
    require_migration(part);
    name_call(Area::copy, "clEnqueueMigrateMemObjects", "cuMemPrefetchAsync", 12);
    if (ruled_ && (step_.api == Api::opencl ? is_shared(part) : part.buffer->root->kind != Kind::managed)) {
        leave_open("this memory does not migrate");
    }
    if (part.start_bytes != 0 && ruled_) {
        leave_open("the model migrates only whole buffers");
    }
    use(part, ruled_);
    enqueue();
}

void Prediction::launch() {
    std::vector<std::string> ranges;
    for (const std::string& word : std::span(command_.arguments).subspan(1)) {
        if (word.find(':') >= word.find('[')) { // A value has its colon first.
            ranges.push_back(word);
        }
    }
    const std::vector<Part> parts = operands(ranges);
    name_call(Area::read_write, "clEnqueueNDRangeKernel", "cuLaunchKernel");
    const auto kernel = model_.kernels_.find(argument(0));
    if (kernel != model_.kernels_.end() && kernel->second && parts.size() == 2) {
        const std::uint64_t items = option_numbers(command_, "global").at(0);
        if (items > std::min(parts[0].bytes, parts[1].bytes) || parts[0].buffer->root == parts[1].buffer->root ||
            (flags_of(*parts[0].buffer) & mem::write_only) != 0 || (flags_of(*parts[1].buffer) & mem::read_only) != 0) {
            leave_open("the kernel would do what is undefined");
        }
        transfer(parts[0].piece(0, items), parts[1].piece(0, items));
    } else if (strict_) {
        leave_open("the model does not know this kernel");
    } else {
        for (const Part& part : parts) {
            (flags_of(*part.buffer) & mem::read_only) != 0 ? use(part, false)
                                                           : store(part, part.bytes, Contents::from({}, part.bytes));
        }
    }
    enqueue();
}

} // namespace bufscope::check
