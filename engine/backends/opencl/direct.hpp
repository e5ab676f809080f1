// What the two halves of OpenCL's direct driver share.
#pragma once

#include "backends/direct.hpp"
#include "backends/opencl/context.hpp"

namespace bufscope::backend::opencl {

class DirectEvent : public direct::Event {
public:
    DirectEvent(cl_event event, Owned<cl_command_queue> owner)
        : queue(std::move(owner)), handle(own(event, cl().ReleaseEvent)) {}

    State state() override;
    void wait() override;
    void flush() override;
    Stamps stamps(const direct::Event& origin) override;
    void open(bool failed) override;

    const Owned<cl_command_queue> queue; ///< Null for a gate.
    const Owned<cl_event> handle;
};

std::unique_ptr<direct::Queue> direct_queue(Owned<cl_command_queue> queue);
/// The call that does the work, and the version that brought it: 12 for 1.2.
std::pair<std::string_view, int> direct_call(const direct::Work& work);
cl_bitfield flags_named(const std::string& flags);

} // namespace bufscope::backend::opencl
