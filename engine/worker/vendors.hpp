// Which OpenCL drivers a worker loads.
#pragma once

#include <bufscope/facts.hpp>

#include <filesystem>
#include <span>

namespace bufscope {

/// The libraries that the ICD loader would load in this environment. Unreadable .icd files become problems.
std::vector<std::string> installed_icds(std::vector<Problem>& problems);

/// A temporary folder with an .icd file for each library.
class VendorsFolder {
public:
    explicit VendorsFolder(std::span<const std::string> libraries);
    ~VendorsFolder();
    VendorsFolder(const VendorsFolder&) = delete;
    VendorsFolder& operator=(const VendorsFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

} // namespace bufscope
