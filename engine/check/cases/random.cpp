// Random sequences. Lines are proposed freely, and the model keeps those that have defined behaviour.
#include "check/cases/cases.hpp"

#include <algorithm>
#include <random>
#include <span>

namespace bufscope::check {
namespace {

/// Only a sequence of the area `image` has images.
constexpr std::span buffer_areas = std::span(all_areas).first<all_areas.size() - 1>();

class RandomSequence {
public:
    RandomSequence(Model blank, const DeviceInfo& device, Area area, std::uint64_t seed, std::uint64_t number,
                   const std::function<bool(const Step&)>& avoid)
        : model_(std::move(blank)), variants_(variants_of(device)), avoid_(avoid),
          draft_{.area = area, .title = fmt::format("random sequence {}", number), .stage = Draft::Stage::random},
          random_(seed * 0x9e3779b97f4a7c15 + number) {}

    Draft write() {
        start();
        for (std::uint64_t left = 6 + below(14), tries = 0; left > 0 && tries < 100; ++tries) {
            left -= act(one_in(2) ? draft_.area : pick(buffer_areas)) ? 1 : 0;
        }
        for (const Command& command : model_.finishing_commands()) {
            offer(command, true);
        }
        for (const outline::BufferPointer& buffer : named([](const outline::Buffer&) { return true; })) {
            verify(*buffer);
        }
        return std::move(draft_);
    }

private:
    using Buffer = outline::Buffer;

    // The standard's distributions differ between libraries, and its engines do not.
    std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
    bool one_in(std::uint64_t count) { return below(count) == 0; }
    template <class List>
    typename List::value_type pick(const List& list) {
        return list[below(list.size())];
    }
    std::string_view word(const std::vector<std::string_view>& words) { return pick(words); }

    /// From 0 to `most`: mostly at either end, or beside a power of two.
    std::uint64_t near_edges(std::uint64_t most) {
        const std::uint64_t way = below(4), near = below(3), power = 1ULL << below(14);
        return std::min(most, way == 0   ? near
                              : way == 1 ? most - std::min(most, near)
                              : way == 2 ? (power + near - 1) % (most + 1)
                                         : below(most + 1));
    }
    /// Where `bytes` start in a buffer. Now and then they run out of it.
    std::uint64_t place(const Buffer& buffer, std::uint64_t bytes) {
        const std::uint64_t last = buffer.bytes - std::min(bytes, buffer.bytes);
        return one_in(draft_.area == Area::limits ? 4 : 25) ? (one_in(4) ? 0 - bytes / 2 : last + 1 + near_edges(bytes))
                                                            : near_edges(last);
    }
    std::uint64_t length(const Buffer& a, const Buffer& b) { return 1 + near_edges(std::min(a.bytes, b.bytes) - 1); }

    std::vector<outline::BufferPointer> named(const std::function<bool(const Buffer&)>& wanted) const {
        std::vector<outline::BufferPointer> found;
        for (const auto& [name, buffer] : model_.outline().buffers()) {
            if (!staging_.contains(name) && wanted(*buffer)) {
                found.push_back(buffer);
            }
        }
        return found;
    }
    static bool on_device(const Buffer& buffer) { return buffer.root->unchecked && !buffer.root->map_mode; }

    bool offer(const std::string& text, bool needed = false) { return offer(*parse_command(text), needed); }
    bool offer(const Command& command, bool needed) {
        const Step step = model_.predict(command);
        if (step.verdict == Step::Verdict::skipped || (!needed && avoid_(step))) {
            return false;
        }
        model_.commit(step);
        draft_.lines.push_back({command});
        if (step.op.event && !step.forbidden()) {
            events_.push_back(*step.op.event);
        }
        return true;
    }

    /// With a queue, a wait list and an event, perhaps.
    bool enqueue(std::string text) {
        const bool eager = draft_.area == Area::events || draft_.area == Area::timing;
        if (has_queue_ && one_in(2)) {
            text += " queue=q";
        }
        if (!events_.empty() && one_in(eager ? 2 : 4)) {
            text += " after=" + (one_in(2) ? events_.back() : pick(events_));
            text += one_in(4) ? "," + pick(events_) : "";
        }
        if (eager ? !one_in(5) : one_in(4)) {
            text += fmt::format(" event=e{}", draft_.lines.size());
        }
        return offer("unchecked " + text);
    }

    void start() {
        Draft setting;
        setting.data("h", 9000);
        for (const std::string_view name : {"a", "b", "c"}) {
            Variant variant = one_in(2) ? variants_[0] : pick(variants_);
            if (name == "c" && (draft_.area == Area::access || one_in(8))) {
                variant = {"", std::string(word({"host=read", "host=write", "host=none", "kernel=read"})), true};
            }
            const bool has_subs = name == "a" && (draft_.area == Area::sub_buffer || one_in(4));
            staging_.insert(fmt::format("{}_data", name));
            setting.buffer(name, (has_subs ? portable_alignment : 0) + 1 + near_edges(one_in(4) ? 5000 : 400), variant);
        }
        for (const Draft::Line& line : setting.lines) {
            offer(line.command, true);
        }
        if (draft_.area == Area::image) {
            make_images();
        }
        if (draft_.area == Area::events || one_in(4)) {
            has_queue_ = (one_in(2) && offer("unchecked queue q order=out")) || offer("unchecked queue q");
        }
    }

    void make_images() {
        ImageSpec spec = pick(image_sorts());
        spec.type = word({"u8x4", "i16x4", "u32x4"});
        for (const std::string_view name : {"p", "q"}) {
            for (std::uint64_t& extent : spec.shape) {
                extent = 2 + near_edges(spec.shape.size() == 3 ? 7 : 30);
            }
            staging_.insert(fmt::format("{}_data", name));
            for (Draft setting; const Draft::Line& line : setting.image(name, spec).lines) {
                offer(line.command, false);
            }
        }
    }

    /// A region of an image is copied to or from any other memory, or a run of its pixels is filled or mapped.
    bool use_image(const Buffer& other) {
        const auto images = named([](const Buffer& each) { return each.root->image.has_value(); });
        if (images.empty()) {
            return false;
        }
        const outline::BufferPointer image = pick(images), partner = one_in(2) ? pick(images) : nullptr;
        const Coordinates room = image->root->image->size();
        const std::uint64_t pixel = image->type.bytes();
        if (one_in(3)) {
            const std::uint64_t unit = pick(std::array<std::uint64_t, 3>{1, room[0], room[0] * room[1]});
            const std::uint64_t units = image->bytes / pixel / unit, first = below(units);
            const std::string range =
                fmt::format("{}[{}:+{}]", image->name, first * unit, (1 + near_edges(units - first - 1)) * unit);
            return one_in(2) ? enqueue(fmt::format("fill {} {} 2 3 4", range, below(100)))
                             : offer(fmt::format("unchecked map m{} {} rw", draft_.lines.size(), range)) && map(other);
        }
        Rect rect;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const std::uint64_t theirs = partner ? partner->root->image->size().at(axis) : room.at(axis);
            const std::uint64_t size = 1 + near_edges(std::min(room.at(axis), theirs) - 1),
                                unit = axis == 0 ? pixel : 1;
            rect.size.at(axis) = size * unit;
            rect.source.origin.at(axis) = near_edges(room.at(axis) - size) * unit;
            rect.target.origin.at(axis) = partner ? near_edges(theirs - size) * unit : 0;
        }
        const std::string name = partner ? partner->name : one_in(2) ? "h" : other.name;
        return one_in(2) ? enqueue(fmt::format("copy-rect {} {} {}", image->name, name, block_options(rect)))
                         : enqueue(fmt::format("copy-rect {} {} {}", name, image->name,
                                               block_options({rect.size, rect.target, rect.source})));
    }

    void verify(const Buffer& buffer) {
        offer(fmt::format("{}read {}", on_device(buffer) ? "unchecked " : "", buffer.name));
    }

    bool block(const Buffer& from, const Buffer& to) {
        Rect rect{{1 + near_edges(11), 1 + near_edges(4), 1 + near_edges(2)}};
        for (Rect::Side* side : {&rect.source, &rect.target}) {
            const std::uint64_t row = rect.size[0] + near_edges(9) - (one_in(30) ? 1 : 0),
                                rows = rect.size[1] + near_edges(3);
            *side = {{near_edges(row + 2), near_edges(rows), near_edges(1)},
                     row,
                     one_in(4) ? 0 : row * rows + (one_in(30) ? 1 : 0)};
            side->row_pitch = row == rect.size[0] && one_in(2) ? 0 : row;
        }
        if (&from == &to) {
            rect.target = {rect.target.origin, rect.source.row_pitch, rect.source.slice_pitch};
        }
        const bool fits = block_end(rect, rect.source) <= from.bytes && block_end(rect, rect.target) <= to.bytes;
        return (fits || one_in(10)) &&
               enqueue(fmt::format("copy-rect {} {} {}", from.name, to.name, block_options(rect)));
    }

    bool map(const Buffer& buffer) {
        const auto mappings = named([](const Buffer& other) { return other.root->map_mode.has_value(); });
        if (mappings.empty() || one_in(4)) {
            const std::uint64_t bytes = length(buffer, buffer), at = place(buffer, bytes);
            return enqueue(fmt::format("map m{} {}[{}:+{}] {}", draft_.lines.size(), buffer.name, at, bytes,
                                       word({"read", "write", "rw", "rw", "discard"})));
        }
        const outline::BufferPointer mapping = pick(mappings);
        verify(*mapping);
        offer(fmt::format("generate {}[{}:] random seed={}", mapping->name, near_edges(mapping->bytes - 1),
                          draft_.lines.size()));
        return enqueue("unmap " + mapping->name);
    }

    bool order() {
        if (gate_.empty() && one_in(4)) {
            const std::string name = fmt::format("g{}", draft_.lines.size());
            if (offer("unchecked gate " + name)) {
                events_.push_back(gate_ = name);
            }
            return true;
        }
        if (!gate_.empty() && one_in(2)) {
            return offer("unchecked open " + std::exchange(gate_, ""), true);
        }
        if (events_.empty() || one_in(3)) {
            return one_in(2) ? offer("unchecked wait") : enqueue(one_in(2) ? "marker" : "barrier");
        }
        const std::string event = pick(events_);
        return offer(one_in(2) ? "unchecked wait " + event : fmt::format("expect-event {} done", event));
    }

    bool act(Area area) {
        const std::vector<outline::BufferPointer> buffers =
            named([](const Buffer& buffer) { return on_device(buffer) && !buffer.root->image; });
        const outline::BufferPointer a = pick(buffers), b = one_in(4) ? a : pick(buffers);
        const outline::BufferPointer host = model_.outline().buffer("h");
        const std::uint64_t bytes = length(*a, area == Area::copy ? *b : *host), at = place(*a, bytes);
        switch (area) {
        case Area::fill: {
            const std::uint64_t width = one_in(20) ? 3 : 1ULL << (one_in(2) ? below(3) : below(8));
            const std::uint64_t step = one_in(20) ? 1 : width;
            return enqueue(fmt::format("fill {}[{}:+{}] {}", a->name, at / step * step, bytes / step * step,
                                       pattern_values(width)));
        }
        case Area::copy:
            return enqueue(fmt::format("copy {}[{}:+{}] {}[{}:]", a->name, at, bytes, b->name, place(*b, bytes)));
        case Area::rect:
            return one_in(2) ? block(*a, *b) : one_in(2) ? block(*a, *host) : block(*host, *a);
        case Area::sub_buffer: {
            const std::uint64_t origin = a->bytes > portable_alignment && !one_in(3) ? portable_alignment : 0;
            return offer(fmt::format("unchecked sub s{} {}[{}:+{}]", draft_.lines.size(), a->name, origin,
                                     1 + near_edges(a->bytes - origin - (one_in(10) ? 0 : 1))));
        }
        case Area::map:
            return map(*a);
        case Area::image:
            return use_image(*a);
        case Area::events:
            return order();
        case Area::timing: {
            const std::string earlier = events_.empty() || one_in(2) ? "" : pick(events_);
            return !events_.empty() && offer(fmt::format("expect-times {} {}", earlier, pick(events_)));
        }
        default: {
            const std::uint64_t spot = near_edges(host->bytes - bytes);
            return one_in(2) ? enqueue(fmt::format("write {}[{}:] from=h[{}:+{}]", a->name, at, spot, bytes))
                             : enqueue(fmt::format("read {}[{}:+{}] into=h[{}:]", a->name, at, bytes, spot));
        }
        }
    }

    Model model_;
    std::vector<Variant> variants_;
    const std::function<bool(const Step&)>& avoid_;
    Draft draft_;
    std::mt19937_64 random_;
    std::set<std::string> staging_; ///< The host buffers that only gave the others their first contents.
    std::vector<std::string> events_;
    std::string gate_; ///< The one that is closed.
    bool has_queue_ = false;
};

} // namespace

Draft random_sequence(const Model& blank, const DeviceInfo& device, Area area, std::uint64_t seed, std::uint64_t number,
                      const std::function<bool(const Step&)>& avoid) {
    return RandomSequence(blank, device, area, seed, number, avoid).write();
}

} // namespace bufscope::check
