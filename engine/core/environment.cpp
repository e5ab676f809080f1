#include "core/environment.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace bufscope {

std::string variable_or(const char* name, const std::string& fallback) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? value : fallback;
}

// As ocl-icd reads it, OCL_ICD_VENDORS is a folder of .icd files, one such file, or a library.
std::map<std::string, std::string> opencl_libraries(std::vector<Problem>& problems) {
    namespace fs = std::filesystem;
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
    std::map<std::string, std::string> file_of;
    for (const std::string& library : libraries) {
        file_of.try_emplace(library);
    }
    std::ranges::sort(files);
    for (const fs::path& file : files) {
        std::string line;
        std::getline(std::ifstream(file), line);
        file_of[std::string(trim(line))] = file.stem();
        if (trim(line).empty()) {
            problems.push_back({"OpenCL " + file.string(), "the file is missing, unreadable or empty"});
        }
    }
    file_of.erase("");
    return file_of;
}

} // namespace bufscope
