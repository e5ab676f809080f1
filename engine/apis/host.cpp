#include "apis/api.hpp"

#include <sys/mman.h>

#include <array>

namespace bufscope::apis {
namespace {

constexpr std::array host_kinds{Kind::ordinary, Kind::pinned, Kind::huge, Kind::locked};

constexpr auto protection_names = std::to_array<Constant>({{PROT_READ, "PROT_READ"}, {PROT_WRITE, "PROT_WRITE"}});
constexpr Constants protection_flags{Constants::Form::flags, protection_names};
constexpr auto mapping_names = std::to_array<Constant>(
    {{MAP_SHARED, "MAP_SHARED"}, {MAP_PRIVATE, "MAP_PRIVATE"}, {MAP_ANONYMOUS, "MAP_ANONYMOUS"}});
constexpr Constants mapping_flags{Constants::Form::flags, mapping_names};

std::vector<DriverFunction> host_functions() {
    return {
        {"memcpy", {"dst", "src", "size"}},
        {"memmove", {"dst", "src", "size"}},
        {"memset", {"dst", {"value", &hexadecimal}, "size"}},
        {"mmap", {"address", "size", {"protection", &protection_flags}, {"flags", &mapping_flags}, "file", "offset"}},
        {"munmap", {"address", "size"}},
    };
}

} // namespace

const ApiInfo host{.name = "host",
                   .title = "Host",
                   .success = "success",
                   .kinds = host_kinds,
                   .language = opencl_c,
                   .program_target = ProgramTarget::opencl,
                   .functions = host_functions,
                   .has_driver = false};

} // namespace bufscope::apis
