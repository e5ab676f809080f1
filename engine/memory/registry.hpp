#pragma once

#include "backends/seam.hpp"

#include <bufscope/device.hpp>

namespace bufscope::detail {

/// Uses this catalog instead of discovering one. A worker gets its client's, and loads a driver only to use it.
void adopt_catalog(Catalog given);

/// The device with this one's id; it is added if there is none.
Device enrol_device(const std::shared_ptr<backend::Device>& driver);
std::shared_ptr<backend::Device> find_context(void* context);
std::vector<Device> open_devices();

} // namespace bufscope::detail
