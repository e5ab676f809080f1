#pragma once

#include <bufscope/facts.hpp>

namespace bufscope {

/// Sorts the devices (CUDA, OpenCL, host) and numbers the OpenCL platforms: those with a GPU first, then PoCL, then
/// by name. The ids therefore do not depend on the order in which the loader lists its drivers.
void assign_ids(Catalog& catalog);

/// Finds a device by any spelling but "default". Throws `no-such-device`.
const DeviceInfo& find_device(const Catalog& catalog, std::string_view spelling);

/// `requested` if it is not empty, else $BUFSCOPE_DEVICE, else "gpu", else the host.
const DeviceInfo& starting_device(const Catalog& catalog, std::string_view requested);

const std::vector<std::string>& kind_names();
Kind parse_kind(std::string_view text);
Route parse_route(std::string_view text);

/// Completes the kinds that a back end offers with all the others, each with the reason that it is absent.
std::vector<KindInfo> with_absent_kinds(const std::vector<KindInfo>& offered);

} // namespace bufscope
