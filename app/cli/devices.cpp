#include "cli.hpp"
#include "core/catalog.hpp"
#include "core/text.hpp"
#include "output.hpp"
#include "report/json.hpp"

#include <fmt/core.h>

namespace bufscope::cli {
namespace {

void print_fact(std::string_view label, const std::string& text) {
    fmt::print("  {:<11}{}\n", label, text);
}

void print_device(const DeviceInfo& device, bool in_full) {
    fmt::print("{}  {}\n", device.id, device.name);
    print_fact("platform", device.platform + (device.api_version.empty() ? "" : ", " + device.api_version));
    print_fact("driver", device.driver_version + (device.pci_address.empty() ? "" : ", PCI " + device.pci_address));
    print_fact("memory", fmt::format("{} {}, {}, largest buffer {}", format_bytes(device.memory_bytes),
                                     device.unified_memory ? "unified" : "discrete",
                                     device.free_bytes ? format_bytes(*device.free_bytes) + " free"
                                                       : "free unknown (OpenCL has no query)",
                                     format_bytes(device.max_alloc_bytes)));
    const auto size = [](std::uint64_t bytes) { return bytes == 0 ? "unknown" : format_bytes(bytes); };
    print_fact("layout",
               fmt::format("alignment {}, sub-buffers {}, cache {}, cache line {}, {}-endian",
                           size(device.alignment_bytes), size(device.sub_alignment_bytes), size(device.cache_bytes),
                           size(device.cache_line_bytes), device.little_endian ? "little" : "big"));
    std::vector<std::string> kinds;
    for (const KindInfo& kind : device.kinds) {
        if (kind.available) {
            kinds.emplace_back(to_string(kind.kind));
        }
    }
    print_fact("kinds", join(kinds, ", "));
    if (!in_full) {
        return;
    }
    for (const KindInfo& kind : device.kinds) {
        fmt::print("    {:<16}{}{}\n", to_string(kind.kind), kind.available ? "" : "absent: ", kind.explanation);
    }
    for (const auto& [name, ability] : {std::pair{"kernels", device.user_kernels},
                                        {"order=out", device.out_of_order_queues},
                                        {"own clock", device.device_clock},
                                        {"attach", device.attach}}) {
        print_fact(name, ability.available ? "yes" : "no: " + ability.reason);
    }
    print_fact("extensions", join(device.extensions, " "));
}

} // namespace

void list_devices(const Options& options, Verdict& /*verdict*/) {
    Catalog catalog = discover(options.worker).catalog;
    if (!options.device.empty()) {
        catalog.devices = {starting_device(catalog, options.device)};
    }
    if (options.json) {
        Json all{{"format", 1}, {"devices", Json::array()}, {"problems", Json::array()}};
        for (const DeviceInfo& device : catalog.devices) {
            all["devices"].push_back(Json::parse(report::facts_of(device).json));
        }
        for (const Problem& problem : catalog.problems) {
            all["problems"].push_back({{"source", problem.source}, {"message", problem.message}});
        }
        fmt::print("{}\n", json_text(all, 2));
        return;
    }
    for (const DeviceInfo& device : catalog.devices) {
        print_device(device, !options.device.empty());
        fmt::print("\n");
    }
    if (options.device.empty()) {
        for (const Problem& problem : catalog.problems) {
            fmt::print("Not available: {}: {}\n", problem.source, problem.message);
        }
        fmt::print("Add --device ID for a device's kinds, abilities and extensions in full.\n");
    }
}

} // namespace bufscope::cli
