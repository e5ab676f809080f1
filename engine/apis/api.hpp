// What each API is and can do. It needs no driver, so any layer may ask it instead of testing a back end's name.
#pragma once

#include <bufscope/facts.hpp>
#include <bufscope/kernel_facts.hpp>

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

namespace bufscope {

struct Constant {
    std::uint64_t value = 0;
    std::string_view name;
};

/// The names of a parameter's values.
struct Constants {
    enum class Form { choice, flags, hexadecimal };

    Form form = Form::choice;
    std::span<const Constant> names = {};
    bool in_c = false; ///< The call's C text has the names too, and not only its explanation.
    /// If the parameter points to a structure: its C type, and how many of its first members these name.
    std::string_view structure = {};
    std::size_t named_members = 0;
};

inline constexpr Constants hexadecimal{Constants::Form::hexadecimal};

struct DriverParameter {
    constexpr DriverParameter(const char* its_name, const Constants* its_constants = nullptr, bool it_blocks = false)
        : name(its_name), constants(its_constants), blocks(it_blocks) {}

    const char* name;
    const Constants* constants;
    bool blocks; ///< Unless it is 0, the call waits for its work.
};

struct DriverFunction {
    enum class Purpose { other, queues, waits, bookkeeping };

    std::string_view name;
    std::vector<DriverParameter> parameters = {};
    Purpose purpose = Purpose::other;
};

enum class ProgramTarget { opencl, cuda, cpp };

struct KernelLanguage {
    Language id;
    std::string_view title;     ///< "OpenCL C"
    std::string_view extension; ///< ".cl"
    std::string_view starter;   ///< A small kernel for an empty editor.
};

/// The library through which an API reaches its vendors' drivers.
struct DriverLoader {
    std::string_view library; ///< "libOpenCL.so.1"
    /// The drivers that it would load, each with the name that it is registered under, if any.
    std::map<std::string, std::string> (*drivers)(std::vector<Problem>& problems);
    /// The platform that is numbered first among those without a GPU, and a short name that also finds its devices.
    std::string_view preferred_platform, preferred_alias;
    std::string_view install_advice; ///< For a machine without any driver.
};

struct ApiInfo {
    std::string_view name;        ///< As in `DeviceInfo::backend`, a device's id and a lesson's code fence.
    std::string_view title;       ///< "Host", "OpenCL" or "CUDA"
    std::string_view success;     ///< The name of the status of a call that worked.
    std::span<const Kind> kinds;  ///< Those that its devices may have.
    KernelLanguage language;      ///< The host runs no kernels, and shows OpenCL C.
    ProgramTarget program_target; ///< What a session on one of its devices is exported as by default.
    std::vector<DriverFunction> (*functions)();

    bool has_driver = true;
    /// Its devices come from several vendors' drivers, and are numbered by platform: "opencl:1.0".
    bool has_platforms = false;
    bool tells_free_memory = true;
    /// Its allocations take flags, which can copy from the host and restrict access.
    bool has_memory_flags = false;
    /// Memory of any kind can be prefetched, rather than only managed memory.
    bool migrates_any_memory = false;
    /// Its pinned kinds are host memory that the driver locks. A transfer of pageable memory may block, even if
    /// asked not to.
    bool pins_host_memory = false;
    /// The driver refuses a launch with too few arguments, rather than reading past their end.
    bool counts_kernel_arguments = true;
    const DriverLoader* loader = nullptr; ///< Set if it has platforms.
    /// The name of the status that reports an error which ECC could not correct. Empty if it has none.
    std::string_view uncorrectable_status = {};
    std::string_view prefetch_call = {}; ///< The function that moves managed memory, if it has that kind.

    /// There is one of each.
    friend bool operator==(const ApiInfo& a, const ApiInfo& b) { return &a == &b; }
};

namespace apis {
extern const KernelLanguage opencl_c;
extern const ApiInfo cuda, opencl, host;
/// In the order in which devices are listed.
std::span<const ApiInfo* const> all();
/// The one whose drivers are libraries behind a loader.
const ApiInfo& with_loader();
} // namespace apis

/// By its name, or by the id of one of its devices. Null if there is none.
const ApiInfo* find_api(std::string_view name_or_id);
/// The same, but the host's if there is none.
const ApiInfo& api_of(std::string_view name_or_id);
const ApiInfo& api_of(const DeviceInfo& device);
/// Whether a device's id, or a spelling in lower case, means the host.
bool names_host(std::string_view spelling);

/// Whether memory of this kind lies in the host's memory, whichever device it was allocated for.
bool lives_on_host(Kind kind);

} // namespace bufscope
