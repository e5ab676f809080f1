// What a step brings to the front in the window.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace bufscope::lessons {

struct StepFocus {
    struct Buffer {
        /// `layout` shows the elements among their padding and guards.
        enum class As { values, hex, image, layout };

        std::string name;
        As as = As::values;
    };
    struct Kernel {
        enum class Picture { warp, buffer };

        std::string name;
        int line = 0; ///< Of the access that is drawn; 0 for any.
        Picture picture = Picture::warp;
    };
    enum class Panel { timeline, memory_map };

    std::optional<Buffer> buffer; ///< A step has a buffer or a kernel in front, and never both.
    std::optional<Kernel> kernel;
    std::optional<Panel> panel;

    bool chooses_tab() const { return buffer || kernel; }
};

/// Adds one line of a `view` block. `names` are those that the lesson has made so far. Throws `syntax`, `bad-value` or
/// `no-such-name`.
void parse_view_line(std::string_view line, const std::set<std::string>& names, StepFocus& focus);

} // namespace bufscope::lessons
