#include "backends/ecc.hpp"

#include "backends/opencl/raw.hpp"

namespace bufscope::backend::opencl {

bool corrects_errors(void* context) {
    auto* handle = static_cast<cl_context>(context);
    std::vector<cl_device_id> devices(query<cl_uint>(cl().GetContextInfo, handle, CL_CONTEXT_NUM_DEVICES));
    cl().GetContextInfo(handle, CL_CONTEXT_DEVICES, devices.size() * sizeof(cl_device_id), devices.data(), nullptr);
    return query<cl_bool>(cl().GetDeviceInfo, devices.at(0), CL_DEVICE_ERROR_CORRECTION_SUPPORT) != 0;
}

} // namespace bufscope::backend::opencl
