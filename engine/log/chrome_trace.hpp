// The Trace Event Format, which Perfetto and chrome://tracing open.
#pragma once

#include "language/command.hpp"
#include "log/timeline.hpp"

#include <functional>

namespace bufscope::timeline {

struct Caption {
    std::string command;
    std::string race; ///< Empty if it is in none.
};

/// The command's line without a kernel's source, and cut if it is long.
std::string trace_name(const Command& command);

/// `noun` is what the bars' numbers count: "line" or "row". The text comes in blocks.
void write_chrome_trace(const Timeline& timeline, std::string_view noun,
                        const std::function<Caption(std::size_t number)>& caption_of,
                        const std::function<void(std::string_view)>& write);

} // namespace bufscope::timeline
