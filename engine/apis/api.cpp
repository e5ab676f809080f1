#include "apis/api.hpp"

#include <algorithm>
#include <array>

namespace bufscope {

std::span<const ApiInfo* const> apis::all() {
    static constexpr std::array list{&cuda, &opencl, &host};
    return list;
}

const ApiInfo& apis::with_loader() {
    return opencl;
}

const ApiInfo* find_api(std::string_view name_or_id) {
    const auto found = std::ranges::find(apis::all(), name_or_id.substr(0, name_or_id.find(':')), &ApiInfo::name);
    return found != apis::all().end() ? *found : nullptr;
}

const ApiInfo& api_of(std::string_view name_or_id) {
    const ApiInfo* api = find_api(name_or_id);
    return api != nullptr ? *api : apis::host;
}

const ApiInfo& api_of(const DeviceInfo& device) {
    return api_of(device.backend);
}

bool names_host(std::string_view spelling) {
    return spelling == apis::host.name || spelling == "cpu";
}

bool lives_on_host(Kind kind) {
    return kind == Kind::pinned || kind == Kind::write_combined || kind == Kind::registered || kind == Kind::mapped;
}

} // namespace bufscope
