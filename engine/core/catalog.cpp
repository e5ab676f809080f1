#include "core/catalog.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>
#include <tuple>

namespace bufscope {
namespace {

constexpr std::array<std::string_view, 5> route_names{"auto", "driver", "kernel", "staged", "zero-copy"};

bool is_pocl(const DeviceInfo& device) {
    return device.platform == "Portable Computing Language";
}

template <class Predicate>
const DeviceInfo* first_device(const Catalog& catalog, Predicate matches) {
    const auto found = std::ranges::find_if(catalog.devices, matches);
    return found == catalog.devices.end() ? nullptr : &*found;
}

/// The order of `assign_ids` makes this CUDA, else an OpenCL GPU, else any OpenCL device.
const DeviceInfo* first_gpu(const Catalog& catalog) {
    const DeviceInfo* gpu = first_device(catalog, [](const DeviceInfo& device) { return device.gpu; });
    return gpu != nullptr ? gpu
                          : first_device(catalog, [](const DeviceInfo& device) { return device.backend != "host"; });
}

const DeviceInfo* match_device(const Catalog& catalog, const std::string& spelling) {
    if (spelling == "gpu") {
        return first_gpu(catalog);
    }
    const std::size_t colon = spelling.find(':');
    const std::string backend = spelling == "cpu" ? "host" : spelling.substr(0, colon);
    const std::string part = colon == std::string::npos ? "" : spelling.substr(colon + 1);
    const bool numbered = !part.empty() && part.find_first_not_of("0123456789.") == std::string::npos;
    return first_device(catalog, [&](const DeviceInfo& device) {
        if (numbered) {
            return device.id == spelling || device.id == spelling + ".0";
        }
        const std::string names = to_lower(device.platform + "\n" + device.name) + (is_pocl(device) ? "\npocl" : "");
        return device.backend == backend && names.find(part) != std::string::npos;
    });
}

} // namespace

void assign_ids(Catalog& catalog) {
    std::set<std::string> gpu_platforms;
    for (const DeviceInfo& device : catalog.devices) {
        if (device.gpu) {
            gpu_platforms.insert(device.platform);
        }
    }
    std::ranges::stable_sort(catalog.devices, {}, [&](const DeviceInfo& device) {
        return std::tuple(device.backend == "host", device.backend, !gpu_platforms.contains(device.platform),
                          !is_pocl(device), device.platform);
    });
    int platform = -1;
    int index = 0;
    const std::string* current = nullptr;
    for (DeviceInfo& device : catalog.devices) {
        if (device.backend != "opencl") {
            continue;
        }
        if (current == nullptr || *current != device.platform) {
            current = &device.platform;
            ++platform;
            index = 0;
        }
        device.id = fmt::format("opencl:{}.{}", platform, index++);
    }
}

const DeviceInfo& find_device(const Catalog& catalog, std::string_view spelling) {
    if (const DeviceInfo* device = match_device(catalog, to_lower(spelling))) {
        return *device;
    }
    std::vector<std::string> known;
    known.reserve(catalog.devices.size());
    for (const DeviceInfo& device : catalog.devices) {
        known.push_back(fmt::format("{} ({})", device.id, device.name));
    }
    const std::string backend = to_lower(spelling.substr(0, spelling.find(':')));
    std::string reasons;
    for (const Problem& problem : catalog.problems) {
        if (backend == "gpu" || (!backend.empty() && to_lower(problem.source).starts_with(backend))) {
            reasons += fmt::format(". {}: {}", problem.source, problem.message);
        }
    }
    refuse(ErrorCode::no_such_device, "there is no device {}; the devices are {}{}", quote(spelling), join(known, ", "),
           reasons);
}

const DeviceInfo& starting_device(const Catalog& catalog, std::string_view requested) {
    const char* variable = std::getenv("BUFSCOPE_DEVICE");
    for (const std::string_view choice : {requested, std::string_view(variable != nullptr ? variable : "")}) {
        if (!choice.empty() && to_lower(choice) != "default") {
            return find_device(catalog, choice);
        }
    }
    const DeviceInfo* gpu = first_gpu(catalog);
    return gpu != nullptr ? *gpu : find_device(catalog, "host");
}

const std::vector<std::string>& kind_names() {
    static const std::vector<std::string> names{
        "default",  "pinned",         "huge",       "locked", "alloc-host-ptr", "use-host-ptr", "svm-coarse",
        "svm-fine", "write-combined", "registered", "mapped", "managed",        "pool"};
    return names;
}

std::string_view to_string(Kind kind) {
    return kind_names().at(static_cast<std::size_t>(kind));
}

std::string_view to_string(Route route) {
    return route_names.at(static_cast<std::size_t>(route));
}

Kind parse_kind(std::string_view text) {
    const auto found = std::ranges::find(kind_names(), to_lower(text));
    if (found == kind_names().end()) {
        refuse(ErrorCode::bad_value, "{} is no kind of memory; the kinds are {}", quote(text),
               join(kind_names(), ", "));
    }
    return static_cast<Kind>(found - kind_names().begin());
}

Route parse_route(std::string_view text) {
    const auto* found = std::find(route_names.begin(), route_names.end() - 1, to_lower(text));
    if (found == route_names.end() - 1) {
        refuse(ErrorCode::bad_value, "{} is no route; the routes are auto, driver, kernel and staged", quote(text));
    }
    return static_cast<Route>(found - route_names.begin());
}

std::vector<KindInfo> with_absent_kinds(const std::vector<KindInfo>& offered) {
    std::vector<KindInfo> all;
    for (std::size_t i = 0; i < kind_names().size(); ++i) {
        const auto kind = static_cast<Kind>(i);
        const auto found = std::ranges::find(offered, kind, &KindInfo::kind);
        const char* owner = kind <= Kind::locked ? "the host" : kind <= Kind::svm_fine ? "OpenCL" : "CUDA";
        all.push_back(found != offered.end() ? *found : KindInfo{kind, false, fmt::format("only {} has it", owner)});
    }
    return all;
}

} // namespace bufscope
