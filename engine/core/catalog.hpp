#pragma once

#include <bufscope/options.hpp>

#include <span>

namespace bufscope {

void append(Catalog& all, const Catalog& more);

/// Sorts the devices (CUDA, OpenCL, host) and numbers the OpenCL platforms: those with a GPU first, then PoCL, then
/// by name. The ids therefore do not depend on the order in which the loader lists its drivers.
void assign_ids(Catalog& catalog);

/// Whether two descriptions are of one device under one driver, as far as drivers tell. Their ids do not count.
bool same_device(const DeviceInfo& a, const DeviceInfo& b);
/// Whether both are one card or one MIG instance, though perhaps through different drivers.
bool same_card(const DeviceInfo& a, const DeviceInfo& b);
std::string uuid_text(std::span<const std::byte, 16> bytes);

/// Finds a device by any spelling but "default". Throws `no-such-device`. If a driver that failed may have the device,
/// it throws that driver's `Problem::failure` instead: "gpu", "cuda" and "opencl" never move on to the next device.
const DeviceInfo& find_device(const Catalog& catalog, std::string_view spelling);

/// `requested` if it is not empty, else $BUFSCOPE_DEVICE, else "gpu". It is the host only if no driver has a device
/// and none has failed. Throws as `find_device` does.
const DeviceInfo& starting_device(const Catalog& catalog, std::string_view requested);
/// Throws a failed driver's problem if that device is given by a number which the failure may have passed to another.
void require_stable_id(const Catalog& catalog, std::string_view requested);

const std::vector<std::string>& kind_names();
Kind parse_kind(std::string_view text);
/// As `kernel=` and `host=` spell it.
std::string_view to_string(Access access);

/// Completes the kinds that a back end offers with all the others, each with the reason that it is absent.
std::vector<KindInfo> with_absent_kinds(const std::vector<KindInfo>& offered);

} // namespace bufscope
