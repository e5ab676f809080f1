// The test cases. A case only says what to do, and the model says what must happen. Where the behaviour is undefined on
// some device, the case is skipped there.
#pragma once

#include "check/model/model.hpp"

#include <fmt/core.h>

#include <deque>

namespace bufscope::check {

/// A sub-buffer's origin that every driver must take, so that a reproducer is legal on all of them.
inline constexpr std::uint64_t portable_alignment = 4096;
/// An extent of an image that is beyond every driver's limits.
inline constexpr std::uint64_t portable_huge_extent = 1 << 20;
/// From here on, a small range's end overflows.
inline constexpr std::uint64_t last_offsets = 0 - portable_alignment;

/// A way to make a buffer.
struct Variant {
    std::string title = "plain memory";
    std::string options = {};
    bool takes_pointer = false; ///< It gets its first contents as it is made.
    Kind kind = Kind::ordinary;

    /// Shared virtual memory has no rectangles and no sub-buffers.
    bool shared() const { return is_svm(kind); }
};

/// Those that the device offers. The first is plain memory.
std::vector<Variant> variants_of(const DeviceInfo& device);

/// An image for a case.
struct ImageSpec {
    std::vector<std::uint64_t> shape;
    bool layered = false;
    std::string type = "u8x4";
    std::string format = {}; ///< Its options.

    /// The width, height and depth of all of it, in pixels.
    Coordinates size() const;
    std::uint64_t pixel_bytes() const { return Type::parse(type).bytes(); }
    std::uint64_t bytes() const { return size()[0] * size()[1] * size()[2] * pixel_bytes(); }
    std::string title() const;
};

/// One of each sort, with odd extents.
std::vector<ImageSpec> image_sorts();

/// A case before the model has predicted it.
struct Draft {
    /// In the order in which they run.
    enum class Stage { small, large, random };

    struct Line {
        Command command;
        bool optional = false;
    };

    Area area = Area::read_write;
    std::string title;
    std::vector<Line> lines = {};
    std::string skip_reason = {}; ///< Why it cannot run, if the model could not tell.
    Stage stage = Stage::small;

    template <class... Arguments>
    Draft& line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        lines.push_back({*parse_command(fmt::format(format, std::forward<Arguments>(arguments)...))});
        return *this;
    }
    /// An `unchecked` command.
    template <class... Arguments>
    Draft& call(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        return line("unchecked {}", fmt::format(format, std::forward<Arguments>(arguments)...));
    }
    /// The case can do without the last line where the model skips it.
    Draft& if_possible() {
        lines.back().optional = true;
        return *this;
    }
    /// Host memory with its own random bytes.
    Draft& data(std::string_view name, std::uint64_t bytes, std::string_view options = "on=host");
    /// A buffer with its own random bytes, which comes from NAME_data.
    Draft& buffer(std::string_view name, std::uint64_t bytes, const Variant& variant = {});
    /// The same with zeros, which cost less.
    Draft& zeroed_buffer(std::string_view name, std::uint64_t bytes, const Variant& variant = {});
    /// An image with its own random pixels, which come from NAME_data.
    Draft& image(std::string_view name, const ImageSpec& spec, std::string_view options = "");
    /// Asks for an event's state, where the specification promises it.
    Draft& expect_event(std::string_view name, std::string_view state) {
        return line("expect-event {} {}", name, state).if_possible();
    }
    /// The kernel `k`, which copies its first argument to its second.
    Draft& kernel() { return line("kernel k copy_bytes.cl copy_bytes source=\"{}\"", copying_kernel); }
    /// Reads all of it, so that the neighbours of what was changed are seen too.
    Draft& verify(std::string_view name) { return call("read {}", name); }
};

/// The values of a pattern whose bytes all differ, and are none of them 0. Each variant has others.
std::string pattern_values(std::uint64_t bytes, std::uint64_t variant = 0);
/// The options of a `copy-rect`.
std::string block_options(const Rect& rect);
/// Where the block ends on that side, as its pitches were given.
std::uint64_t block_end(const Rect& rect, const Rect::Side& side);

struct CaseList {
    const DeviceInfo& device;
    std::vector<Variant> variants;
    const ApiRules& api = rules_of(device);
    std::deque<Draft> drafts = {};

    template <class... Arguments>
    Draft& add(Area area, fmt::format_string<Arguments...> title, Arguments&&... arguments) {
        return drafts.emplace_back(Draft{area, fmt::format(title, std::forward<Arguments>(arguments)...)});
    }
};

void add_transfer_cases(CaseList& all);
void add_block_cases(CaseList& all);
void add_sub_buffer_cases(CaseList& all);
void add_map_cases(CaseList& all);
void add_access_cases(CaseList& all);
void add_limit_cases(CaseList& all, bool large);
void add_event_cases(CaseList& all);
void add_image_cases(CaseList& all);
void add_size_cases(CaseList& all, std::uint64_t largest_bytes);

/// The areas take turns, so that a short run reaches all of them. The large cases follow, from the smallest up.
std::vector<Draft> systematic_cases(const DeviceInfo& device, const Request& request);

/// A sequence that leans to one area and to the edges of things. It leaves out the steps that `avoid` is true of.
Draft random_sequence(const Model& blank, const DeviceInfo& device, Area area, std::uint64_t seed, std::uint64_t number,
                      const std::function<bool(const Step&)>& avoid);

} // namespace bufscope::check
