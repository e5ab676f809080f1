#include "check/model/api_rules.hpp"

namespace bufscope::check {

const ApiRules& host_rules() {
    using namespace rules;
    static const Versioned out_of_range{"out-of-range"}, bad_value{"bad-value"}, bad_pattern{"bad-pattern"};
    // clang-format off
    static const ApiRules all{
        .info = apis::host,
        .refusals = {{&bounds, out_of_range}, {&sub_bounds, out_of_range}, {&wraps, out_of_range},
                     {&empty_buffer, bad_value}, {&empty_sub, bad_value}, {&huge_buffer, {"out-of-memory"}},
                     {&pattern_rest, bad_pattern}, {&pattern_both, bad_pattern}, {&overlap, {"overlap"}},
                     {&empty_block, bad_value}, {&row_pitch, bad_value},
                     {&slice_pitch, bad_value}, {&short_slice, bad_value}, {&uneven_slice, bad_value},
                     {&host_access, {"access-denied"}}, {&map_overlap, {"mapped"}}},
        .waived = {&pattern_size, &pattern_offset, &misaligned_sub, &nested_sub},
        .specification = [](const DeviceInfo&) -> std::string { return "Bufscope's own rules"; }};
    // clang-format on
    return all;
}

const ApiRules& rules_of(const DeviceInfo& device) {
    for (const ApiRules* rules : {&opencl_rules(), &cuda_rules()}) {
        if (rules->info == api_of(device)) {
            return *rules;
        }
    }
    return host_rules();
}

} // namespace bufscope::check
