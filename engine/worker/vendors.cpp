#include "worker/vendors.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>

namespace bufscope {
namespace {

namespace fs = std::filesystem;

std::string variable_or(const char* name, const std::string& fallback) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? value : fallback;
}

} // namespace

// As ocl-icd reads it, OCL_ICD_VENDORS is a folder of .icd files, one such file, or a library.
std::vector<std::string> installed_icds(std::vector<Problem>& problems) {
    const fs::path system_folder = variable_or("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
    const fs::path choice = variable_or("OCL_ICD_VENDORS", system_folder);
    std::vector<std::string> libraries = split(variable_or("OCL_ICD_FILENAMES", ""), ':');
    std::vector<fs::path> files;
    std::error_code ignored;
    if (choice == system_folder || fs::is_directory(choice, ignored)) {
        for (const fs::directory_entry& entry : fs::directory_iterator(choice, ignored)) {
            if (entry.path().extension() == ".icd") {
                files.push_back(entry.path());
            }
        }
    } else if (choice.extension() == ".icd") {
        files.push_back(
            !choice.has_parent_path() && fs::exists(system_folder / choice, ignored) ? system_folder / choice : choice);
    } else {
        libraries.push_back(choice);
    }
    for (const fs::path& file : files) {
        std::string line;
        std::getline(std::ifstream(file), line);
        libraries.emplace_back(trim(line));
        if (libraries.back().empty()) {
            problems.push_back({"OpenCL " + file.string(), "the file is missing, unreadable or empty"});
        }
    }
    std::erase(libraries, "");
    std::ranges::sort(libraries);
    libraries.erase(std::unique(libraries.begin(), libraries.end()), libraries.end());
    return libraries;
}

VendorsFolder::VendorsFolder(std::span<const std::string> libraries) {
    std::string name = variable_or("TMPDIR", "/tmp") + "/bufscope-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        refuse(ErrorCode::crashed, "cannot make the worker's temporary folder {}: {}", quote(name),
               std::strerror(errno));
    }
    path_ = name;
    for (std::size_t i = 0; i < libraries.size(); ++i) {
        std::ofstream(path_ / fmt::format("{:03}.icd", i)) << libraries[i] << '\n';
    }
}

VendorsFolder::~VendorsFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

} // namespace bufscope
