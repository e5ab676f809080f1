// The drivers that are installed, and the words that name them.
#include "client/discovery.hpp"
#include "core/environment.hpp"
#include "core/text.hpp"

#include <fmt/core.h>

namespace bufscope {

namespace fs = std::filesystem;

const ApiInfo& Driver::api() const {
    return api_of(name).name == name ? api_of(name) : apis::with_loader();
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
    std::vector<Driver> drivers;
    for (const ApiInfo* api : apis::all()) {
        if (api->loader != nullptr) {
            for (const auto& [library, file] : api->loader->drivers(problems)) {
                drivers.push_back({library, file});
            }
        } else if (api->has_driver) {
            drivers.push_back({.name = std::string(api->name)});
        }
    }
    return drivers;
}

} // namespace bufscope
