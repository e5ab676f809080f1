#include "worker/vendors.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "worker/discovery.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <utility>

namespace bufscope {
namespace {

namespace fs = std::filesystem;

std::string variable_or(const char* name, const std::string& fallback) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? value : fallback;
}

} // namespace

bool Driver::answers_to(std::string_view word) const {
    const std::string lower = to_lower(trim(word));
    if (name == "cuda" || lower == "cuda" || lower == "opencl") {
        return lower == (name == "cuda" ? "cuda" : "opencl");
    }
    return !lower.empty() && (word == name || lower == to_lower(file) || lower == to_lower(file) + ".icd" ||
                              to_lower(fs::path(name).filename().string()).find(lower) != std::string::npos);
}

std::string Driver::title() const {
    return name == "cuda" ? "CUDA" : "OpenCL " + name;
}

std::string Driver::word() const {
    return file.empty() ? fs::path(name).filename().string() : file;
}

std::vector<std::string> WorkerSettings::default_disabled_drivers() {
    std::vector<std::string> words;
    for (const std::string& word : split(variable_or("BUFSCOPE_DISABLE_DRIVERS", ""), ',')) {
        if (!trim(word).empty()) {
            words.emplace_back(trim(word));
        }
    }
    return words;
}

// As ocl-icd reads it, OCL_ICD_VENDORS is a folder of .icd files, one such file, or a library.
std::vector<Driver> installed_drivers(std::vector<Problem>& problems) {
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
    std::vector<Driver> drivers{{.name = "cuda"}};
    for (const auto& [library, file] : file_of) {
        drivers.push_back({library, file});
    }
    return drivers;
}

VendorsFolder::VendorsFolder(std::span<const std::string> libraries) {
    std::string name = variable_or("TMPDIR", "/tmp") + "/bufscope-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        refuse(ErrorCode::crashed, "cannot make the worker's temporary folder {}: {}", quote(name),
               std::strerror(errno));
    }
    path_ = name;
    for (std::size_t i = 0; i < libraries.size(); ++i) {
        if (!(std::ofstream(path_ / fmt::format("{:03}.icd", i)) << libraries[i] << '\n' << std::flush)) {
            const int cause = errno;
            remove();
            refuse(ErrorCode::crashed, "cannot write in the worker's temporary folder {}: {}", quote(name),
                   std::strerror(cause));
        }
    }
}

VendorsFolder::~VendorsFolder() {
    remove();
}

void VendorsFolder::remove() noexcept {
    if (std::error_code ignored; !path_.empty()) {
        fs::remove_all(std::exchange(path_, {}), ignored);
    }
}

} // namespace bufscope
