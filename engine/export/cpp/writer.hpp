// Writes a script as a program of Bufscope's library, which keeps the rules and the order of work by itself.
#pragma once

#include "export/host_work.hpp"
#include "export/script.hpp"

namespace bufscope::code {

class LibraryWriter {
public:
    std::string program(const Script& script);

private:
    /// The variables of one kind of thing, by the script's names.
    struct Variables {
        const char* noun;
        std::map<std::string, std::string> all = {};

        /// Throws `no-such-name`.
        const std::string& at(const std::string& name) const;
    };

    void write_step();
    std::string statements();
    std::string refused_statements();

    // Each gives its command's statements.
    template <class Body>
    std::string write(const Body& body);
    std::string write(const op::Use& use);
    std::string write(const op::Alloc& alloc);
    std::string write(const op::Free& free);
    std::string write(const op::View& view);
    std::string write(const op::Sub& sub);
    std::string write(const op::Clone& clone);
    std::string write(const op::Move& move);
    std::string write(const op::Attach& attach);
    std::string write(const op::Handle& handle);
    std::string write(const op::Advise& advise);
    std::string write(const op::Map& map);
    std::string write(const op::Unmap& unmap);
    std::string write(const op::Load& load);
    std::string write(const op::Queue& queue);
    std::string write(const op::Gate& gate);
    std::string write(const op::Open& open);
    std::string write(const op::Kernel& kernel);
    std::string write(const op::Write& written);
    std::string write(const op::Read& read);
    std::string write(const op::Fill& fill);
    std::string write(const op::Generate& generate);
    std::string write(const op::Copy& copy);
    std::string write(const op::CopyRect& copy);
    std::string write(const op::Prefetch& prefetch);
    std::string write(const op::Launch& launch);
    std::string write(const op::Wait& wait);
    std::string write(const op::Pause& pause);
    std::string write(const op::Expect& expect);
    std::string write(const op::Save& save);
    void write_analysis();

    const Op& op() const { return step_->op; }
    const outline::Part& part(std::size_t use) const { return resolved_.uses.at(use).part; }
    /// A new variable. Inside `expect-error`, the script's name keeps its meaning.
    std::string declare(Variables& variables, const std::string& prefix, const std::string& name);
    /// Defines the buffer that the command makes as this value.
    std::string define_buffer(const std::string& value);
    std::string construction(const std::string& original = "");
    std::string placement(bool names_device, const std::string& original);
    std::string range(const outline::Part& used) const;
    std::string range(const Range& given) const { return range(outline_.range(given)); }
    std::string fetched(const outline::Part& used, const std::string& arguments);
    /// `spelling` is as the outline has it.
    std::string device(const std::string& spelling);
    /// ", {…}", or nothing if all is as usual. `routed` says whether the route that `use` set applies.
    std::string how(bool routed = true) const;
    /// The statement that makes the call, and keeps the event that `to_event` takes from its result.
    std::string issue(const std::string& call, const char* to_event = "");
    std::string finish_all();

    Listing out_;
    outline::Outline outline_;   ///< Unlike the dry run's, it keeps each device as the script spells it.
    const Step* step_ = nullptr; ///< The one that is being written.
    outline::Resolved resolved_; ///< Of that step.
    Variables buffers_{"buffer"}, mappings_{"mapping"}, queues_{"queue"}, events_{"event or gate"}, kernels_{"kernel"};
    std::map<std::string, std::string> devices_; ///< Each that has been used, with the expression for it.
    std::vector<std::string> all_queues_;
    std::set<std::string> gates_; ///< Their variables.
    bool expects_error_ = false, has_pending_work_ = false, shows_later_ = false;
    bool has_kinds_ = false; ///< Some buffer is of another kind than the default.
};

/// The name of an enumerator, from all the names in their order.
template <class Enum>
const char* enumerator_name(Enum value, std::initializer_list<const char*> names) {
    return names.begin()[static_cast<std::size_t>(value)];
}

} // namespace bufscope::code
