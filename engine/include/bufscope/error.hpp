#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace bufscope {

enum class ErrorCode {
    syntax,
    no_such_name,
    no_such_device,
    bad_value,
    bad_pattern,
    out_of_range,
    misaligned,
    overlap,
    mapped,
    access_denied,
    out_of_memory,
    unsupported,
    deadlock,
    bad_file,
    too_large,
    mismatch,
    driver,
    crashed,
    timed_out,
    cancelled,
};

/// The code as scripts spell it, such as "out-of-range".
std::string_view to_string(ErrorCode code);

/// What every refused or failed operation throws.
class Error : public std::runtime_error {
public:
    Error(ErrorCode code, const std::string& message, std::string native = {})
        : std::runtime_error(message), code_(code), native_(std::move(native)) {}

    ErrorCode code() const noexcept { return code_; }
    /// The driver's own status, such as "CL_INVALID_VALUE"; empty if no driver was at fault.
    const std::string& native() const noexcept { return native_; }

private:
    ErrorCode code_;
    std::string native_;
};

} // namespace bufscope
