#include "core/build_options.hpp"

#include "core/text.hpp"

#include <array>

namespace bufscope {

std::vector<std::string> joined_options(std::span<const std::string> arguments) {
    std::vector<std::string> joined;
    for (const std::string& argument : arguments) {
        if (!joined.empty() && (joined.back() == "-D" || joined.back() == "-U" || joined.back() == "-I")) {
            joined.back() += argument;
        } else {
            joined.push_back(argument);
        }
    }
    return joined;
}

std::vector<std::string> include_folders(const BuildOptions& options) {
    std::vector<std::string> folders;
    for (const std::string& option : joined_options(options.arguments)) {
        if (option.starts_with("-I")) {
            folders.push_back(option.substr(2));
        }
    }
    return folders;
}

BuildOptions without_relative_folders(BuildOptions options) {
    options.arguments = joined_options(options.arguments);
    std::erase_if(options.arguments,
                  [](const std::string& option) { return option.starts_with("-I") && !option.starts_with("-I/"); });
    return options;
}

std::string opencl_options(std::span<const std::string> arguments) {
    std::string line;
    for (std::string option : joined_options(arguments)) {
        if (option.find_first_of(" \t") != std::string::npos) {
            option.insert(option.starts_with("-I") ? 2 : option.find('=') + 1, "\"").append("\"");
        }
        line += (line.empty() ? "" : " ") + option;
    }
    return line;
}

std::span<const char* const> cuda_standard_headers() {
    static constexpr std::array names{"assert.h", "cassert", "float.h",  "cfloat",  "limits.h", "climits",
                                      "math.h",   "cmath",   "stddef.h", "cstddef", "stdint.h", "cstdint",
                                      "stdio.h",  "cstdio",  "stdlib.h", "cstdlib", "cuda.h"};
    return names;
}

// The functions of those headers that a kernel may call are built into NVRTC.
const char* cuda_standard_header_text() {
    return R"(#ifndef BUFSCOPE_STANDARD_HEADERS
#define BUFSCOPE_STANDARD_HEADERS
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef long long intptr_t;
typedef unsigned long long uintptr_t;
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define M_PI 3.14159265358979323846
#define FLT_EPSILON 0x1p-23f
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define DBL_EPSILON 0x1p-52
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define INT_MAX 0x7fffffff
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffff
#endif
)";
}

std::string cuda_variable_symbol(const std::string& name) {
    if (name.find("::") == std::string::npos) {
        return name;
    }
    std::string symbol = "_ZN";
    for (const std::string& part : split(name, ':')) {
        symbol += part.empty() ? "" : std::to_string(part.size()) + part;
    }
    return symbol + "E";
}

} // namespace bufscope
