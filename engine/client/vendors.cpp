#include "client/vendors.hpp"

#include "client/discovery.hpp"
#include "core/environment.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <utility>

namespace bufscope {

namespace fs = std::filesystem;

const ApiInfo& Driver::api() const {
    return api_of(name).name == name ? api_of(name) : apis::opencl;
}

bool Driver::answers_to(std::string_view word) const {
    const std::string lower = to_lower(trim(word));
    if (const ApiInfo& named = api_of(lower); !is_library() || (named.has_driver && named.name == lower)) {
        return lower == api().name;
    }
    return !lower.empty() && (word == name || lower == to_lower(file) || lower == to_lower(file) + ".icd" ||
                              to_lower(fs::path(name).filename().string()).find(lower) != std::string::npos);
}

std::string Driver::title() const {
    return fmt::format("{}{}", api().title, is_library() ? " " + name : "");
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

std::vector<Driver> installed_drivers(std::vector<Problem>& problems) {
    std::vector<Driver> drivers{{.name = std::string(apis::cuda.name)}};
    for (const auto& [library, file] : opencl_libraries(problems)) {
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
