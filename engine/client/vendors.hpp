// Which OpenCL drivers a worker loads.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace bufscope {

/// A temporary folder with an .icd file for each library.
class VendorsFolder {
public:
    explicit VendorsFolder(std::span<const std::string> libraries);
    ~VendorsFolder();
    VendorsFolder(const VendorsFolder&) = delete;
    VendorsFolder& operator=(const VendorsFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }
    void remove() noexcept;

private:
    std::filesystem::path path_;
};

} // namespace bufscope
