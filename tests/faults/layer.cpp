#include "faults/layer.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

// NOLINTBEGIN(readability-identifier-naming): the loader's names.

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value != nullptr && param_value_size < sizeof version)) {
        return CL_INVALID_VALUE;
    }
    if (param_value != nullptr) {
        std::memcpy(param_value, &version, sizeof version);
    }
    if (param_value_size_ret != nullptr) {
        *param_value_size_ret = sizeof version;
    }
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
    static cl_icd_dispatch calls;
    *num_entries_ret = std::min<cl_uint>(num_entries, sizeof calls / sizeof(void*));
    std::memcpy(&fault::below, target_dispatch, *num_entries_ret * sizeof(void*));
    calls = fault::below;
    *layer_dispatch_ret = &calls;

    const char* variable = std::getenv("BUFSCOPE_FAULT");
    const std::string choice = variable != nullptr ? variable : "";
    const std::string name = choice.substr(0, choice.find(':'));
    std::optional<std::size_t> byte;
    if (name != choice) {
        byte = std::strtoull(&choice[name.size() + 1], nullptr, 0);
    }
    if (!name.empty() && !fault::install_call_fault(name, calls) && !fault::install_memory_fault(name, byte, calls)) {
        std::fprintf(stderr, "BUFSCOPE_FAULT: there is no fault '%s'\n", name.c_str());
        std::_Exit(2);
    }
    return CL_SUCCESS;
}

// NOLINTEND(readability-identifier-naming)
