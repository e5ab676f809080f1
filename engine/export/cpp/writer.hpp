// What the commands share while a script becomes a program of Bufscope's library.
#pragma once

#include "export/host_work.hpp"
#include "export/rehearsal.hpp"

namespace bufscope::code {

struct LibraryWriter {
    /// The variables of one kind of thing, by the script's names.
    struct Variables {
        const char* noun;
        std::map<std::string, std::string> all = {};

        /// Throws `no-such-name`.
        const std::string& at(const std::string& name) const;
    };

    /// A new variable. Inside `expect-error`, the script's name keeps its meaning.
    std::string declare(Variables& variables, const std::string& prefix, const std::string& name);
    std::string range(const outline::Part& part) const;
    std::string range(const std::string& text) const { return range(outline.range(Range::parse(text))); }
    /// `spelling` is as the outline has it.
    std::string device(const std::string& spelling);
    /// ", {…}", or nothing if all is as usual. `routed` says whether the route that `use` set applies.
    std::string how(const Command& command, bool routed = true) const;
    /// The statement that makes the call, and keeps the event that `to_event` takes from its result.
    std::string issue(const Command& command, const std::string& call, const char* to_event = "");
    std::string finish_all();

    Listing out;
    outline::Outline outline;
    const Step* step = nullptr; ///< The one that is being written.
    Variables buffers{"buffer"}, mappings{"mapping"}, queues{"queue"}, events{"event or gate"}, kernels{"kernel"};
    std::map<std::string, std::string> devices; ///< Each that has been used, with the expression for it.
    std::vector<std::string> all_queues;
    bool expects_error = false, has_pending_work = false, shows_later = false;
    bool has_kinds = false; ///< Some buffer is of another kind than the default.
};

/// Each gives its command's statements.
using LibraryHandlers = std::map<std::string, std::string (*)(LibraryWriter&, const Command&)>;
LibraryHandlers library_buffer_writers();
LibraryHandlers library_operation_writers();

} // namespace bufscope::code
