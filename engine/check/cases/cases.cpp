#include "check/cases/cases.hpp"

#include "core/catalog.hpp"

#include <algorithm>

namespace bufscope::check {

namespace {

Draft& make_from_data(Draft& draft, std::string_view name, std::uint64_t bytes, const Variant& variant) {
    if (variant.takes_pointer) {
        return draft.call("alloc {0} u8 {1} {2} from={0}_data", name, bytes, variant.options);
    }
    return draft.call("alloc {} u8 {} {}", name, bytes, variant.options).call("write {0} from={0}_data", name);
}

} // namespace

std::vector<Variant> variants_of(const DeviceInfo& device) {
    std::vector<Variant> all{{}};
    if (const ApiInfo& api = api_of(device); api.has_memory_flags || !api.has_driver) {
        all.push_back({"memory copied from the host", "", true});
    }
    for (const Kind kind : {Kind::alloc_host_ptr, Kind::use_host_ptr, Kind::svm_coarse, Kind::svm_fine, Kind::managed,
                            Kind::pool, Kind::huge, Kind::locked}) {
        if (device.kinds.at(static_cast<std::size_t>(kind)).available) {
            const std::string name(to_string(kind));
            all.push_back({name + " memory", "kind=" + name, kind == Kind::use_host_ptr, kind});
            if (kind == Kind::alloc_host_ptr) {
                all.push_back({name + " memory copied from the host", "kind=" + name, true});
            }
        }
    }
    return all;
}

Draft& Draft::data(std::string_view name, std::uint64_t bytes, std::string_view options) {
    return line("alloc {} u8 {} {}", name, bytes, options).line("generate {} random seed={}", name, lines.size());
}

Draft& Draft::buffer(std::string_view name, std::uint64_t bytes, const Variant& variant) {
    return make_from_data(data(fmt::format("{}_data", name), bytes), name, bytes, variant);
}

Draft& Draft::zeroed_buffer(std::string_view name, std::uint64_t bytes, const Variant& variant) {
    line("alloc {}_data u8 {} on=host", name, bytes).line("fill {}_data 0", name);
    return make_from_data(*this, name, bytes, variant);
}

std::string pattern_values(std::uint64_t bytes, std::uint64_t variant) {
    std::string text;
    for (std::uint64_t i = 0; i < bytes; ++i) {
        text += fmt::format("{}{}", i == 0 ? "" : " ", (160 + i + 11 * variant) % 255 + 1);
    }
    return text;
}

std::string block_options(const Rect& rect) {
    std::string text = fmt::format("size={},{},{}", rect.size[0], rect.size[1], rect.size[2]);
    for (const auto& [key, side] : {std::pair("src", rect.source), std::pair("dst", rect.target)}) {
        if (side.origin != std::array<std::uint64_t, 3>{}) {
            text += fmt::format(" {}={},{},{}", key, side.origin[0], side.origin[1], side.origin[2]);
        }
        if (side.row_pitch != 0 || side.slice_pitch != 0) {
            text += fmt::format(" {}-pitch={},{}", key, side.row_pitch, side.slice_pitch);
        }
    }
    return text;
}

std::uint64_t block_end(const Rect& rect, const Rect::Side& side) {
    const Rect::Side full = with_pitches({rect.size, side}).source;
    return (full.origin[2] + rect.size[2] - 1) * full.slice_pitch +
           (full.origin[1] + rect.size[1] - 1) * full.row_pitch + full.origin[0] + rect.size[0];
}

std::vector<Draft> systematic_cases(const DeviceInfo& device, const Request& request) {
    CaseList all{device, variants_of(device)};
    add_transfer_cases(all);
    add_block_cases(all);
    add_sub_buffer_cases(all);
    add_map_cases(all);
    add_access_cases(all);
    add_limit_cases(all, request.large);
    add_event_cases(all);
    add_image_cases(all);
    add_size_cases(all, request.largest_bytes);

    std::map<Area, std::size_t> turns;
    std::multimap<std::pair<std::size_t, Area>, Draft*> order;
    for (Draft& draft : all.drafts) {
        if (request.areas.empty() || std::ranges::count(request.areas, draft.area) != 0) {
            const bool small = draft.stage == Draft::Stage::small;
            order.emplace(small ? std::pair(turns[draft.area]++, draft.area) : std::pair(all.drafts.size(), Area{}),
                          &draft);
        }
    }
    std::vector<Draft> cases;
    cases.reserve(order.size());
    for (const auto& [turn, draft] : order) {
        cases.push_back(std::move(*draft));
    }
    return cases;
}

} // namespace bufscope::check
