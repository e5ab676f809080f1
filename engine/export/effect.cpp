#include "export/effect.hpp"

#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "export/host_work.hpp"
#include "language/options.hpp"

#include <algorithm>
#include <set>

namespace bufscope::code {
namespace {

using outline::Part;

bool host_reaches(const outline::Root& root) {
    return root.on_host() || root.kind == Kind::pinned || root.kind == Kind::mapped ||
           root.kind == Kind::write_combined || root.kind == Kind::registered;
}

/// Works out one command. The driver is the judge of an unchecked one, so no rule applies to that.
class EffectFinder {
public:
    EffectFinder(const outline::Outline& outline, const Command& command, bool host_by_default)
        : outline_(outline), command_(command), host_by_default_(host_by_default) {}

    Effect find(const ArrayInfo* loaded) {
        static const std::map<std::string_view, void (EffectFinder::*)()> work{
            {"write", &EffectFinder::write},    {"read", &EffectFinder::read},
            {"fill", &EffectFinder::fill},      {"generate", &EffectFinder::fill},
            {"copy", &EffectFinder::copy},      {"copy-rect", &EffectFinder::copy_rect},
            {"map", &EffectFinder::map},        {"unmap", &EffectFinder::unmap},
            {"alloc", &EffectFinder::alloc},    {"load", &EffectFinder::load},
            {"clone", &EffectFinder::clone},    {"move", &EffectFinder::clone},
            {"launch", &EffectFinder::launch},  {"prefetch", &EffectFinder::prefetch},
            {"expect", &EffectFinder::look},    {"stats", &EffectFinder::look},
            {"histogram", &EffectFinder::look}, {"find", &EffectFinder::look},
            {"compare", &EffectFinder::look},   {"save", &EffectFinder::look}};
        static const std::set<std::string_view> makers{"alloc", "view", "sub",    "clone",
                                                       "move",  "map",  "attach", "load"};
        const std::string& op = command_.op;
        if ((command_.option("width") || command_.option("items")) && route() != Route::kernel) {
            refuse(ErrorCode::syntax, "width= and items= shape a kernel copy: add via=kernel");
        }
        if (makers.contains(op)) {
            effect_.made = outline_.preview(command_, loaded);
        }
        if (const auto found = work.find(op); found != work.end()) {
            (this->*found->second)();
        } else if (op == "handle" || op == "advise") {
            range(0);
        }
        if (command_.option("kind") && effect_.made->root->on_host() && effect_.made->root->kind > Kind::locked) {
            refuse(ErrorCode::unsupported, "the host has no {} memory", to_string(effect_.made->root->kind));
        }
        effect_.is_work = !effect_.uses.empty() || op == "launch" || op == "marker" || op == "barrier";
        if (effect_.device.empty() && !effect_.uses.empty()) {
            effect_.device = effect_.uses[0].part.buffer->root->device;
        }
        return std::move(effect_);
    }

private:
    /// On the host, `unchecked` changes nothing.
    bool has_rules(const Part& part) const { return !command_.unchecked || part.buffer->root->on_host(); }
    Part range(const std::string& text) const { return outline_.range(Range::parse(text), command_.unchecked); }
    Part range(std::size_t index) const { return range(command_.arguments.at(index)); }

    Route route() const {
        const std::optional<std::string> via = command_.option("via");
        return via ? parse_route(*via) : outline_.via();
    }

    /// For work that computes its bytes.
    void require_kernel_or_host(const Part& target) const {
        if (route() == Route::driver && target.bytes != 0) {
            refuse(ErrorCode::unsupported, "no driver call converts or generates data: use via=auto");
        }
    }

    void require_access(const Part& part, bool writes) const {
        const Access access = part.buffer->root->host_access;
        if (has_rules(part) && access != Access::read_write && access != (writes ? Access::write : Access::read)) {
            refuse(ErrorCode::access_denied, "the host= of {} forbids this {}: copy through another buffer",
                   part.buffer->name, command_.op);
        }
    }

    void require_host_side(const Part& part, Type other, std::string_view role) const {
        if (command_.unchecked) {
            return;
        }
        const outline::Root& root = *part.buffer->root;
        if (!root.on_host() && root.kind == Kind::ordinary && !(host_by_default_ && root.device == "default")) {
            refuse(ErrorCode::bad_value, "{} needs a buffer on the host or a pinned one, and {} is neither: use copy",
                   role, part.buffer->name);
        }
        if (part.type().scalar != other.scalar && part.type().scalar != Scalar::u8 && other.scalar != Scalar::u8) {
            refuse(ErrorCode::bad_value, "{} does not convert between {} and {}: use copy", role, part.type().name(),
                   other.name());
        }
    }

    void transfer(Use source, Use target) {
        const outline::Root &from = *source.part.buffer->root, &to = *target.part.buffer->root;
        if (effect_.uses.empty()) {
            effect_.device = to.on_host() || (host_reaches(to) && !host_reaches(from)) ? from.device : to.device;
        }
        const bool judged = has_rules(source.part) && has_rules(target.part);
        for (Use* use : {&source, &target}) {
            const auto collides = [&](const Use& other) {
                return (use->writes || other.writes) && use->overlaps(other);
            };
            if (judged && std::ranges::any_of(effect_.uses, collides)) {
                refuse(ErrorCode::overlap, "the ranges of {} overlap: {} through another buffer",
                       use->part.buffer->name, command_.op);
            }
            effect_.uses.push_back(std::move(*use));
        }
    }

    void write() {
        const Part target = range(0);
        const std::optional<std::string> from = command_.option("from");
        if (from.has_value() == (command_.arguments.size() > 1)) {
            refuse(ErrorCode::syntax, "write takes either values or from=RANGE");
        }
        const Part written =
            fitted(target, from ? range(*from).bytes : values_of(command_, target.type()).bytes.size());
        require_access(target, true);
        if (from) {
            require_host_side(range(*from), target.type(), "from=");
            transfer({range(*from), false}, {written, true});
        } else {
            effect_.uses.emplace_back(written, true);
        }
    }

    void read() {
        const Part source = range(0);
        require_access(source, false);
        if (const std::optional<std::string> into = command_.option("into")) {
            const Part target = fitted(range(*into), source.bytes);
            require_host_side(target, source.type(), "into=");
            transfer({source, false}, {target, true});
        } else {
            effect_.uses.emplace_back(source, false);
        }
    }

    void fill() {
        const Part target = range(0);
        const std::size_t period = command_.op == "fill" ? values_of(command_, target.type()).bytes.size() : 1;
        if (has_rules(target) && target.bytes % period != 0) {
            refuse(ErrorCode::bad_pattern, "a pattern of {} B does not divide a range of {} B", period, target.bytes);
        }
        if (command_.op == "generate") {
            require_kernel_or_host(target);
        }
        effect_.uses.emplace_back(target, true);
    }

    void copy() {
        if (command_.arguments.size() % 2 != 0) {
            refuse(ErrorCode::syntax, "copy takes pairs of source and target, and the last source has no target");
        }
        const bool as_bytes = command_.option("as") == "bytes" || command_.unchecked;
        for (std::size_t i = 0; i < command_.arguments.size(); i += 2) {
            const Part source = range(i), whole = range(i + 1);
            const Part target = fitted(whole, as_bytes ? source.bytes : converted_bytes(source, whole.type()));
            if (!as_bytes && target.bytes % target.type().bytes() != 0) {
                refuse(ErrorCode::misaligned, "{} values do not make whole {} elements", values_in(source),
                       target.type().name());
            }
            if (!as_bytes && needs_conversion(source.type(), target.type())) {
                require_kernel_or_host(target);
            }
            transfer({source, false}, {target, true});
        }
    }

    void copy_rect() {
        const Rect rect = outline::with_pitches(rect_of(command_));
        Use source{range(0), false}, target{range(1), true};
        for (auto [use, side] : {std::pair{&source, rect.source}, {&target, rect.target}}) {
            try {
                use->footprints = {block_in(use->part, side, rect.size)};
            } catch (const Error&) {
                if (!command_.unchecked) {
                    throw;
                }
                use->footprints.clear();
            }
        }
        transfer(std::move(source), std::move(target));
    }

    void map() {
        const outline::Root& mapping = *effect_.made->root;
        const bool writes = mapping.map_mode != MapMode::read;
        require_access(*mapping.over, writes);
        require_access(*mapping.over, writes && mapping.map_mode != MapMode::read_write);
        effect_.uses.emplace_back(*mapping.over, writes);
    }

    void unmap() {
        const outline::BufferPointer mapping = outline_.buffer(command_.arguments.at(0));
        if (mapping->role != outline::Buffer::Role::mapping) {
            refuse(ErrorCode::bad_value, "{} is not a mapping: unmap takes the name that map was given", mapping->name);
        }
        effect_.uses.emplace_back(*mapping->root->over, mapping->root->map_mode != MapMode::read);
        effect_.uses.emplace_back(all_of(mapping).piece(0, 0), false); // So that it follows the map.
    }

    void alloc() {
        const outline::Root& root = *effect_.made->root;
        if (root.from) {
            require_host_side(*root.from, effect_.made->type, "from=");
            effect_.uses.emplace_back(root.from->piece(0, effect_.made->bytes), false);
        }
        if (root.from && !root.over) {
            load();
        }
    }

    void load() { effect_.uses.emplace_back(all_of(effect_.made), true); }

    void clone() {
        if (command_.option("from")) {
            alloc();
        } else if (effect_.made && command_.option("contents") != "no") {
            transfer({range(command_.op == "move" ? 0 : 1), false}, {all_of(effect_.made), true});
        }
    }

    void launch() {
        const Grid grid = grid_of(command_);
        for (std::size_t i = 0; i < grid.global.size() && !command_.unchecked; ++i) {
            const std::uint64_t local = grid.local.empty() ? 1 : grid.local[i];
            if (grid.global[i] == 0 || local == 0 || grid.global[i] % local != 0) {
                refuse(ErrorCode::bad_value, "global={} must be a multiple of local={}, and neither may be 0",
                       grid.global[i], local);
            }
        }
        for (const std::string& text : std::span(command_.arguments).subspan(1)) {
            if (!typed_value(text)) {
                const Part part = range(text);
                effect_.uses.emplace_back(part, part.buffer->root->kernel_access != Access::read);
            }
        }
    }

    void prefetch() {
        outline_.device(command_.arguments.at(1));
        effect_.uses.emplace_back(range(0).piece(0, 0), false);
    }

    void look() {
        const std::vector<Part> parts = command_.unchecked ? std::vector{range(0)} : analysed_parts(outline_, command_);
        if (!command_.expected_error.empty() && !command_.unchecked && command_.op != "save") {
            Listing unused; // Writing the code finds what is wrong in the values and options.
            analyse(unused, command_, parts, [](std::size_t) { return "values"; });
        }
        for (const Part& part : parts) {
            effect_.uses.emplace_back(part, false);
        }
    }

    const outline::Outline& outline_;
    const Command& command_;
    const bool host_by_default_;
    Effect effect_;
};

/// The ledger's allocation, and where the part's root starts in it.
std::pair<const outline::Root*, std::uint64_t> place_in_ledger(const Part& part) {
    std::pair<const outline::Root*, std::uint64_t> place{part.buffer->root.get(), 0};
    while (place.first->over && !place.first->map_mode) {
        place = {place.first->over->buffer->root.get(), place.second + place.first->over->root_offset()};
    }
    return place;
}

std::vector<Footprint> ledger_footprints(const Use& use) {
    std::vector<Footprint> all = use.footprints;
    for (Footprint& footprint : all) {
        footprint.offset_bytes += place_in_ledger(use.part).second;
    }
    return all;
}

} // namespace

const outline::Root& Use::ledger() const {
    return *place_in_ledger(part).first;
}

std::vector<Touch> Use::touches() const {
    const Touch::Access access = writes ? Touch::Access::written : Touch::Access::read;
    std::vector<Touch> all{{allocation_of(ledger()), access}}; // Even an empty range is ordered across devices.
    for (const Footprint& footprint : ledger_footprints(*this)) {
        all.push_back({allocation_of(ledger()), access, footprint.in_address_order()});
    }
    return all;
}

bool Use::overlaps(const Use& other) const {
    return ledger().id == other.ledger().id && footprints_overlap(ledger_footprints(*this), ledger_footprints(other));
}

Effect effect_of(const outline::Outline& outline, const Command& command, const ArrayInfo* loaded,
                 bool host_by_default) {
    return EffectFinder(outline, command, host_by_default).find(loaded);
}

} // namespace bufscope::code
