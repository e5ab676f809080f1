// What one API's specification says, for the model, the cases and the findings. See check/opencl and check/cuda.
#pragma once

#include "apis/api.hpp"
#include "check/model/rules.hpp"

#include <bufscope/options.hpp>

#include <set>

namespace bufscope::check {

struct Step;

/// What an unchecked command asks of a driver.
struct Call {
    // clang-format off
    enum Action { alloc, sub_buffer, map, unmap, buffer_info, write, read, fill, copy, write_rect, read_rect, copy_rect,
                  prefetch, launch, queue, gate, open, wait_all, wait, marker, barrier, event_state, event_times,
                  alloc_2d, alloc_3d };
    // clang-format on

    Action action;
    Kind kind = Kind::ordinary;
    std::uint64_t pattern_bytes = 0;
    Kind target_kind = Kind::ordinary; ///< Of a copy, whose `kind` is its source's.
};

/// A function, with the first version of the API that has it: 12 for 1.2.
struct Function {
    std::string name;
    int since = 10;
};

/// From this version on, a call that breaks one of these rules must give one of these statuses.
struct Refusal {
    std::vector<std::string> statuses;
    std::set<const Rule*> rules;
    int since = 10;
};

struct ApiRules {
    const ApiInfo& info;
    /// Breaking any other rule is undefined, unless the API waives it.
    std::vector<Refusal> refusals;
    std::set<const Rule*> waived = {};

    /// What the driver is checked against, such as "OpenCL 1.2".
    std::string (*specification)(const DeviceInfo&) = nullptr;
    /// Where that states a rule about a function.
    std::string (*cite)(const DeviceInfo&, const Rule&, const std::string& function) = nullptr;
    /// The version that the driver claims. By default it has everything.
    int (*version)(const DeviceInfo&) = [](const DeviceInfo&) { return 99; };

    // These three call `skip_step` for what the API cannot do.
    Function (*function)(const Step&, const Call&) = nullptr;
    void (*check_rect)(const Rect&, const Rect::Side&) = [](const Rect&, const Rect::Side&) {};
    void (*check_hint)(Step&, const DeviceInfo&, Kind) = [](Step&, const DeviceInfo&, Kind) {};

    std::set<std::string> shortages = {}; ///< The statuses that any call may give when resources run out.
    /// The functions that wait for events, wait for a queue, and only start a queue, where blame depends on that.
    std::optional<std::string> wait = {}, finish = {}, flush = {};
    std::vector<std::string> untested = {}; ///< What the cases leave out.
    bool keeps_freed_buffers = false;       ///< A freed buffer lives until its work has ended.
    bool has_user_events = false;           ///< A gate can fail, and is complete as soon as it is opened.
    bool builds_kernels = false;            ///< The driver alone can, so a reproducer can too.
    bool may_block_behind_gate = false;     ///< Any call may, unless it has run before and uses pinned memory.

    /// Null if the API does not forbid breaking the rule.
    const Refusal* refusal(const Rule& rule) const;
    bool forbids(const Rule& rule) const { return refusal(rule) != nullptr; }
};

const ApiRules& opencl_rules();
const ApiRules& cuda_rules();
const ApiRules& host_rules();
const ApiRules& rules_of(const DeviceInfo& device);

} // namespace bufscope::check
