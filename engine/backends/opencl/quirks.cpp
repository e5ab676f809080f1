#include "backends/opencl/quirks.hpp"

namespace bufscope::backend::opencl {

Quirks::Quirks(const DeviceInfo& info) {
    const bool rusticl_22 = info.platform == "rusticl" && info.driver_version.starts_with("22.");
    if (info.platform == "rusticl" || info.platform == "Clover") {
        max_launch_groups = 65535;
    }
    // It refuses interleaved blocks, such as two columns of one array, with CL_MEM_COPY_OVERLAP.
    faulty_rect = info.platform == "Clover";
    if (rusticl_22) {
        false_clock = "this driver's time stamps are the constants 0, 1, 2 and 3";
    }
}

} // namespace bufscope::backend::opencl
