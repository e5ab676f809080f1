// Plain data that the library reports: what a device is, and what an operation did.
#pragma once

#include <bufscope/touch.hpp>

#include <bufscope/error.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace bufscope {

/// A kind of memory. `ordinary` is spelled "default" in scripts.
enum class Kind {
    ordinary,
    pinned,
    huge,
    locked,
    alloc_host_ptr,
    use_host_ptr,
    svm_coarse,
    svm_fine,
    write_combined,
    registered,
    mapped,
    managed,
    pool,
    image,       ///< OpenCL's image of one to three dimensions, by its shape. The last extent is x.
    image_array, ///< Layers of 1-D or 2-D images. The first extent counts the layers.
};

/// How bytes move. `automatic` is only asked for, and `zero_copy` only reported.
enum class Route { automatic, driver, kernel, staged, zero_copy };

std::string_view to_string(Kind kind);
std::string_view to_string(Route route);

struct KindInfo {
    Kind kind = Kind::ordinary;
    bool available = true;
    std::string explanation; ///< What the kind is on this device, or why the device lacks it.
};

/// Something that only some devices can do.
struct Ability {
    bool available = true;
    std::string reason; ///< Why not.
};

/// The largest images, in pixels. All are 0 on a device without images.
struct ImageLimits {
    std::uint64_t width = 0, height = 0; ///< Of 1-D and 2-D images, and of arrays of them.
    std::uint64_t width_3d = 0, height_3d = 0, depth_3d = 0;
    std::uint64_t layers = 0;
};

struct DeviceInfo {
    std::string id;      ///< "host", "cuda:0" or "opencl:1.0"
    std::string backend; ///< "host", "cuda" or "opencl"
    std::string platform;
    std::string name;
    std::string api_version;
    std::string driver_version;
    std::string pci_address; ///< Empty where there is none, or the driver does not tell.
    bool gpu = false;
    bool unified_memory = false; ///< The device shares the host's memory.
    bool little_endian = true;
    std::uint64_t memory_bytes = 0;
    std::uint64_t max_alloc_bytes = 0;
    std::optional<std::uint64_t> free_bytes; ///< At discovery, if that can be told without opening the device.
    std::uint64_t alignment_bytes = 1;       ///< Of an allocation's start.
    std::uint64_t sub_alignment_bytes = 1;   ///< Of a sub-buffer's start, and of a kernel's argument.
    std::uint64_t cache_bytes = 0;           ///< The last level; 0 if unknown.
    std::uint64_t cache_line_bytes = 0;
    std::vector<std::string> extensions;
    std::vector<KindInfo> kinds; ///< Every kind, available or not.
    Ability user_kernels;
    Ability out_of_order_queues;
    Ability device_clock;
    Ability attach;
    /// Bufscope's own kernels; without them the host does their work. If they are available and there is a reason, it
    /// says why they have to be built at run time.
    Ability builtin_kernels;
    std::string uuid;       ///< As 8-4-4-4-12 hexadecimal digits. Empty if the driver does not tell.
    bool exclusive = false; ///< Only one process at a time can use it.
    ImageLimits image_limits = {};
};

/// A driver that is missing or failed, or a platform without devices.
struct Problem {
    std::string source;
    std::string message;
    /// `crashed`, `timed_out` or `driver` if an installed driver failed, so that devices may be missing from the list.
    std::optional<ErrorCode> failure = {};
};

struct Catalog {
    std::vector<DeviceInfo> devices;
    std::vector<Problem> problems;
};

/// An argument or a result as the machine holds it.
struct CallValue {
    enum class Form : std::uint8_t { other, pointer, natural, integer };

    Form form = Form::other;
    std::uint64_t bits = 0;
};

struct CallArgument {
    CallValue value;
    /// What it points to, where the driver reads a few sizes or bytes from there.
    std::variant<std::monostate, std::vector<std::uint64_t>, std::vector<std::uint8_t>> contents = {};
};

struct CallOutcome {
    /// `not_ready` answers a query about work that has not ended.
    enum class Verdict { success, not_ready, failure };

    Verdict verdict = Verdict::success;
    std::string status = {}; ///< As the API names it, such as "CL_SUCCESS". Empty if the call has none.
    std::uint64_t made = 0;  ///< The address that the call returned, if any.
};

/// One call into a driver.
struct DriverCall {
    std::string name;
    std::vector<CallArgument> arguments = {};
    std::optional<CallOutcome> outcome = {}; ///< Empty until the call has returned.
};

/// A driver's time stamps in nanoseconds, on its own clock and exactly as it gave them.
struct Stamps {
    std::optional<std::int64_t> queued, submitted, started, ended, completed;
};

/// What an operation did.
struct Report {
    std::string device; ///< The device whose queue ran it.
    std::uint64_t bytes = 0;
    Route route = Route::driver;
    std::string main_call; ///< The call that moves the bytes.
    std::vector<std::string> notes;
    // The rest is filled only under an Observer.
    std::vector<Touch> touched;
    std::optional<std::int64_t> host_ns;   ///< From handing the work to the driver until it was seen to end.
    std::optional<std::int64_t> device_ns; ///< Empty without a trustworthy device clock.
    Stamps stamps;
};

} // namespace bufscope
