#include "commands/parameters.hpp"

namespace bufscope {

// clang-format off
std::vector<Description> analysis_commands() {
    const std::string group = "Analysis";
    const Parameter range{"RANGE", Role::range, "What to look at"};
    const Parameter after = option("after", Role::event, "Events to wait for first");
    const Parameter queue = option("queue", Role::queue, "The queue whose work comes first");
    return {
        {"stats", group, "Counts values, zeros, NaNs and infinities, and summarises the finite values.", "stats a",
         {range}, {after, queue}},
        {"histogram", group, "Counts the values in bins of equal width.", "histogram a bins=16", {range},
         {option("bins", Role::number, "How many, up to 65536; 256 without it"),
          option("min", Role::text, "The first edge; the lowest finite value without it"),
          option("max", Role::text, "The last edge; the highest finite value without it"), after, queue}},
        {"find", group, "Finds values, a range of values, or bytes.", "find a nan",
         {range, repeated("VALUE", Role::values, "One value per lane. Several elements must follow one another", false)},
         {choice("match", {"sequence", "any"}, "`any` finds the elements that hold any one of the values"),
          option("min", Role::text, "Instead of values: the lowest that matches"),
          option("max", Role::text, "The highest that matches"),
          option("bytes", Role::text, "Instead of values: hexadecimal bytes at any offset, with `?` for any digit"),
          after, queue}},
        {"compare", group, "Compares two ranges of any types on any devices. NaN equals NaN.", "compare a b rtol=1e-3",
         {range, {"REFERENCE", Role::range, "What it should be"}},
         {option("atol", Role::text, "A value differs if it is further than atol + rtol·abs(reference) from the reference"),
          option("rtol", Role::text, "Both are 0 unless given"), after, queue}},
    };
}
// clang-format on

} // namespace bufscope
