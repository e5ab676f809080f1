// What `unchecked` adds to the language.
#include "commands/parameters.hpp"

#include <algorithm>

namespace bufscope {
namespace {

// clang-format off
std::vector<Description> driver_commands() {
    const std::string group = "Driver calls";
    const Parameters ordering = ordering_options();
    const Parameter milliseconds{"MILLISECONDS", Role::number, "How long, at most 10000"};
    return {
        {"marker", group, "Enqueues a mark that ends after `after=`, or else after all before it.", "marker event=m", {}, ordering},
        {"barrier", group, "Enqueues a marker that also holds back all after it.", "barrier", {}, ordering},
        {"pause", group, "Lets time pass on the host.", "pause 20", {milliseconds}, {}},
        {"expect-event", group, "Fails unless the driver gives an event this state.", "expect-event copied pending",
         {{"EVENT", Role::event, "The event"},
          {"STATE", Role::choice, "`pending` is watched for 30 ms; the others are asked once", {"done", "pending", "failed"}}}, {}},
        {"expect-times", group, "Fails unless the time stamps of ended events are in order and believable.", "expect-times first second",
         {repeated("EVENT", Role::event, "Events, each of which had to end before the next could start", true)},
         {option("apart", Role::number, "Milliseconds that passed between one's end and the next's start")}},
        {"expect-info", group, "Fails unless the driver says this of a buffer.", "expect-info a size 64",
         {{"NAME", Role::buffer, "A buffer, sub-buffer or mapping"},
          {"KEY", Role::choice, "The question", {"size", "offset", "flags", "parent", "pointer"}},
          {"VALUE", Role::text, "Bytes; flags; a name; the host range at whose start the pointer is; or `none`"}}, {}},
    };
}

Parameters driver_options(std::string_view op) {
    const Parameter flags = option("flags", Role::text, "OpenCL's flags, by name and joined by commas, instead of those that the other words mean");
    if (op == "alloc" || op == "sub" || op == "map") {
        return {flags};
    }
    if (op == "unmap") {
        return {option("shift", Role::number, "Bytes to add to the pointer, which makes it one that no map gave")};
    }
    if (op == "queue") {
        return {choice("timed", {"yes", "no"}, "Whether its events have time stamps")};
    }
    if (op == "open") {
        return {choice("as", {"done", "failed"}, "The state that the gate gets")};
    }
    return {};
}
// clang-format on

} // namespace

void add_unchecked_forms(std::vector<Description>& all) {
    for (const std::string_view op :
         {"use",  "alloc", "free",      "view",   "sub",   "prefetch", "write", "read", "map",    "unmap",
          "fill", "copy",  "copy-rect", "expect", "queue", "gate",     "open",  "wait", "kernel", "launch"}) {
        Description& description = *std::ranges::find(all, op, &Description::op);
        description.unchecked = Description::Unchecked::optional;
        for (Parameter& parameter : driver_options(op)) {
            parameter.only_unchecked = true;
            description.options.push_back(std::move(parameter));
        }
    }
    for (Description& description : driver_commands()) {
        description.unchecked = Description::Unchecked::always;
        all.push_back(std::move(description));
    }
}

} // namespace bufscope
