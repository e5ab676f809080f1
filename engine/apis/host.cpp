#include "apis/api.hpp"

#include <array>

namespace bufscope::apis {
namespace {

constexpr std::array host_kinds{Kind::ordinary, Kind::pinned, Kind::huge, Kind::locked};

} // namespace

const ApiInfo host{.name = "host",
                   .title = "Host",
                   .success = "success",
                   .kinds = host_kinds,
                   .language = opencl_c,
                   .program_target = ProgramTarget::opencl,
                   .has_driver = false};

} // namespace bufscope::apis
