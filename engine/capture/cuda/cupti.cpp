#include "capture/cuda/cupti.hpp"

#include "capture/cuda/driver.hpp"

#include <link.h>

namespace bufscope::capture::cuda {
namespace {

/// Python's packages keep CUPTI beside their other CUDA libraries, and a toolkit near them.
std::vector<std::string> cupti_folders() {
    std::vector<std::string> folders;
    dl_iterate_phdr(
        [](dl_phdr_info* module, std::size_t /*size*/, void* list) {
            const std::string_view path = module->dlpi_name;
            const std::string folder(path.substr(0, path.rfind('/') + 1));
            if (path.find("/libcudart") != path.npos || path.find("/libnvrtc") != path.npos) {
                for (const char* near : {"", "../../cuda_cupti/lib/", "../extras/CUPTI/lib64/"}) {
                    static_cast<std::vector<std::string>*>(list)->push_back(folder + near);
                }
            }
            return 0;
        },
        &folders);
    folders.emplace_back(); // The dynamic loader's own search.
    for (const char* toolkit :
         {getenv("CUDA_HOME"), getenv("CUDA_PATH"), getenv("CONDA_PREFIX"), const_cast<char*>("/usr/local/cuda")}) {
        for (const char* inside : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"}) {
            if (toolkit != nullptr) {
                folders.push_back(std::string(toolkit) + inside);
            }
        }
    }
    return folders;
}

void* find_cupti() {
    constexpr int oldest = 12;
    if (const char* chosen = getenv(cupti_variable)) {
        return dlopen(chosen, RTLD_LAZY);
    }
    int version = 0;
    driver().version(&version);
    std::vector<std::string> names; // A CUPTI that is newer than the driver does not work.
    for (int major = version / 1000; major >= oldest; --major) {
        names.push_back("libcupti.so." + std::to_string(major));
        if (void* own = guest::loaded_library(names.back().c_str())) {
            return own;
        }
    }
    for (const std::string& folder : cupti_folders()) {
        for (const std::string& name : names) {
            if (void* library = dlopen((folder + name).c_str(), RTLD_LAZY)) {
                return library;
            }
        }
    }
    return nullptr;
}

} // namespace

const Cupti& cupti() {
    static const Cupti functions{find_cupti()};
    return functions;
}

} // namespace bufscope::capture::cuda
