#include "check/check.hpp"

#include "check/model/api_rules.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace bufscope::check {
namespace {

struct AreaText {
    std::string_view name, purpose;
};

constexpr std::array<AreaText, all_areas.size()> area_texts{{
    {"read-write", "Reads and writes move exactly their bytes, in every kind of memory, and refuse bad ranges"},
    {"fill", "Fills repeat every size of pattern over exactly their range, and refuse bad patterns"},
    {"copy", "Copies move exactly their bytes, and refuse bad ranges and overlap"},
    {"rect", "2-D and 3-D blocks follow their origins and pitches, and only true overlap is refused"},
    {"sub-buffer", "Sub-buffers share their parent's bytes, inherit its flags, and obey bounds and alignment"},
    {"map", "Maps show the buffer's bytes, unmaps bring back what was written, and bad maps are refused"},
    {"access", "Access flags forbid what they should and nothing else, and contradictory flags are refused"},
    {"limits", "Sizes of zero and beyond the largest buffer, offsets that overflow, and the 2 and 4 GiB boundaries"},
    {"events", "Work waits for its wait list, its queue and barriers, and events tell the truth"},
    {"timing", "Time stamps are in order and believable, and are refused where there are none"},
    {"image", "Images of every sort and format keep their pixels through each call, and bad regions are refused"},
}};

} // namespace

std::string_view area_name(Area area) {
    return area_texts.at(static_cast<std::size_t>(area)).name;
}

std::string_view area_purpose(Area area) {
    return area_texts.at(static_cast<std::size_t>(area)).purpose;
}

Area parse_area(std::string_view name) {
    std::vector<std::string> names;
    for (const Area area : all_areas) {
        if (area_name(area) == to_lower(trim(name))) {
            return area;
        }
        names.emplace_back(area_name(area));
    }
    refuse(ErrorCode::bad_value, "{} is not an area. The areas are {}", quote(name), join(names, ", "));
}

std::vector<std::string> untested(const Outcome& outcome) {
    const Request& request = outcome.request;
    if (!request.script.empty()) {
        return {"any call that the script does not make", "bytes that were never written, or that race",
                request.against.empty() ? "what the script's kernels compute, which --against judges"
                                        : "a mistake that both devices make"};
    }
    std::vector<std::string> gaps;
    for (const Area area : all_areas) {
        if (std::ranges::count(outcome.tallies, area, &Tally::area) == 0) {
            gaps.push_back(fmt::format("the area {}", area_name(area)));
        }
    }
    gaps.push_back(fmt::format("sizes and offsets over {}, {}", format_bytes(request.largest_bytes),
                               request.large ? "apart from those near 2 and 4 GiB" : "of which --large adds some"));
    std::ranges::copy(rules_of(outcome.device).untested, std::back_inserter(gaps));
    gaps.insert(gaps.end(), {"the kernel compiler and kernels' arithmetic", "callbacks",
                             "several threads, contexts or devices at once", "running out of memory", "speed",
                             "the memory chips, which memtest tests"});
    return gaps;
}

std::string_view kind_name(Finding::Kind kind) {
    constexpr std::array<std::string_view, 5> names{"wrong-bytes", "wrong-status", "wrong-answer", "crash", "hang"};
    return names.at(static_cast<std::size_t>(kind));
}

} // namespace bufscope::check
