#include "workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace bufscope::soak {
namespace {

constexpr const char* bump_kernel =
    R"(kernel bump bump.cl bump source="#ifdef __OPENCL_VERSION__\n)"
    R"(__kernel void bump(__global uint* a, uint by) { a[get_global_id(0)] += by; }\n#else\n)"
    R"(extern \"C\" __global__ void bump(unsigned* a, unsigned by) { a[blockIdx.x * blockDim.x + threadIdx.x] += by; })"
    R"(\n#endif")";

} // namespace

Workload::Workload(std::uint64_t seed, std::size_t elements, bool kernels)
    : random_(seed), elements_(elements), kernels_(kernels) {}

Workload::Lines Workload::setup() {
    Lines lines{fmt::format("alloc a u32 {}", elements_), fmt::format("alloc b u32 16,{} pitch=auto", elements_ / 16),
                fmt::format("alloc c u32 {} guard=64B", elements_), fmt::format("alloc h u32 {} on=host", elements_)};
    for (std::size_t i = 0; i < names.size(); ++i) {
        contents[i].resize(elements_);
        std::iota(contents[i].begin(), contents[i].end(), 0);
        lines.push_back(fmt::format("generate {} iota", names[i]));
    }
    if (kernels_) {
        lines.emplace_back(bump_kernel);
    }
    return lines;
}

Workload::Part Workload::part_of(std::size_t buffer, std::size_t count) {
    const std::size_t first = below(elements_ - count + 1);
    return {fmt::format("{}[{}:+{}]", names[buffer], first, count), std::span(contents[buffer]).subspan(first, count)};
}

std::string Workload::fill(const std::string& range, std::span<std::uint32_t> values) {
    std::ranges::fill(values, static_cast<std::uint32_t>(random_()));
    return fmt::format("fill {} {}", range, values[0]);
}

std::string Workload::copy(const Part& source, const Part& target) const {
    std::ranges::copy(source.values, target.values.begin());
    return fmt::format("copy {} {}", source.text, target.text);
}

Workload::Lines Workload::episode() {
    const std::size_t count = 1 + below(elements_ / 4);
    const std::size_t first = below(names.size());
    const Part one = part_of(first, count);
    const Part other = part_of((first + 1 + below(names.size() - 1)) % names.size(), count);
    const Part plain = part_of(0, count), guarded = part_of(2, count), host = part_of(3, count);
    const Part few = part_of(first, 4);
    // No name comes twice, so whatever is kept for each shows as growth.
    const std::string name = fmt::format("n{}", ++serial_);
    const std::string release = "free " + name;
    switch (below(kernels_ ? 14 : 13)) {
    case 0:
        return {fill(one.text, one.values)};
    case 1:
        std::ranges::generate(few.values, [this] { return static_cast<std::uint32_t>(random_()); });
        return {fmt::format("write {} {}", few.text, fmt::join(few.values, " ")), "read " + few.text};
    case 2:
        return {copy(one, other), fmt::format("compare {} {}", one.text, other.text)};
    case 3:
        return {fmt::format("expect {} {}", few.text, fmt::join(few.values, " ")), "stats " + one.text,
                fmt::format("find {} 7", other.text)};
    case 4:
        return {fmt::format("map {} {} rw", name, guarded.text), fill(name + "[0]", guarded.values.first(1)),
                "unmap " + name};
    case 5:
        return {fmt::format("view {} {} u32", name, plain.text), fill(name, plain.values), release};
    case 6:
        return {fmt::format("clone {} {}", name, plain.text), fmt::format("move {} host", name),
                copy({name, plain.values}, guarded), release};
    case 7:
        return {fmt::format("alloc {} f64 {}", name, count), fmt::format("copy {} {}", one.text, name),
                copy({name, one.values}, other), release};
    case 8:
        return {fill(one.text, one.values) + " event=none", copy(one, other) + " event=last", "wait"};
    case 9:
        return {"queue " + name, fill(plain.text, plain.values) + fmt::format(" queue={0} event={0}e", name),
                copy(plain, guarded) + fmt::format(" after={}e", name), release + 'e', release};
    case 10:
        return {"gate " + name, copy(guarded, plain) + fmt::format(" after={0} event={0}e", name),
                "open " + name, fmt::format("wait {}e", name),
                release + 'e',  release};
    case 11:
        std::ranges::copy(plain.values, host.values.begin());
        std::ranges::copy(host.values, guarded.values.begin());
        return {fmt::format("read {} into={}", plain.text, host.text),
                fmt::format("write {} from={}", guarded.text, host.text)};
    case 12:
        return {fmt::format("expect-error out-of-range fill {}[{}:+2] 0", names[first], elements_ - 1),
                "expect-error no-such-name read " + name};
    default:
        for (std::uint32_t& value : contents[0]) {
            value += static_cast<std::uint32_t>(count);
        }
        return {fmt::format("launch bump a u32:{} global={} local=16", count, elements_)};
    }
}

} // namespace bufscope::soak
