#pragma once

#include "client/discovery.hpp"

#include <cstdlib>
#include <map>
#include <optional>

namespace bufscope::test {

/// Sets variables while it lives, for the workers that are started meanwhile.
class ScopedVariables {
public:
    explicit ScopedVariables(const std::map<std::string, std::string>& variables) {
        for (const auto& [name, value] : variables) {
            const char* old = std::getenv(name.c_str());
            before_[name] = old != nullptr ? std::optional<std::string>(old) : std::nullopt;
            setenv(name.c_str(), value.c_str(), 1);
        }
    }
    ~ScopedVariables() {
        for (const auto& [name, old] : before_) {
            old ? setenv(name.c_str(), old->c_str(), 1) : unsetenv(name.c_str());
        }
    }
    ScopedVariables(const ScopedVariables&) = delete;
    ScopedVariables& operator=(const ScopedVariables&) = delete;

private:
    std::map<std::string, std::optional<std::string>> before_;
};

inline std::string beside_programs(const std::string& name) {
    return WorkerSettings::default_program().replace_filename(name);
}

/// PoCL is the only driver, and has this fault of tests/faults.
inline ScopedVariables pocl_with_fault(const std::string& fault) {
    return ScopedVariables({{"OCL_ICD_VENDORS", "pocl.icd"},
                            {"BUFSCOPE_DISABLE_DRIVERS", "cuda"},
                            {"OPENCL_LAYERS", beside_programs("libfault_layer.so")},
                            {"BUFSCOPE_FAULT", fault}});
}

/// What discovery finds where a healthy PoCL is the only driver.
inline const Discovery& pocl_alone() {
    static const Discovery found = [] {
        const ScopedVariables healthy = pocl_with_fault("");
        return discover({});
    }();
    return found;
}

inline bool has_pocl() {
    return !pocl_alone().healthy_icds.empty();
}

} // namespace bufscope::test
