#include "export/c/opencl/flags.hpp"

#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace bufscope::code {

std::string spelled_flags(const std::string& given) {
    static const std::vector<std::string> known =
        split("CL_MEM_READ_WRITE CL_MEM_WRITE_ONLY CL_MEM_READ_ONLY CL_MEM_USE_HOST_PTR CL_MEM_ALLOC_HOST_PTR "
              "CL_MEM_COPY_HOST_PTR CL_MEM_HOST_WRITE_ONLY CL_MEM_HOST_READ_ONLY CL_MEM_HOST_NO_ACCESS CL_MAP_READ "
              "CL_MAP_WRITE CL_MAP_WRITE_INVALIDATE_REGION",
              ' ');
    std::vector<std::string> flags;
    for (const std::string& word : split(given, ',')) {
        const auto found = std::ranges::find(known, to_lower(word), [](const auto& flag) { return to_lower(flag); });
        if (found == known.end() && is_name(word)) {
            refuse(ErrorCode::bad_value, "{} is no flag of a buffer or a map{}", quote(word), suggestion(word, known));
        }
        flags.push_back(found != known.end() ? *found : fmt::format("{:#x}", parse_count(word)));
    }
    return join(flags, " | ");
}

std::string kernel_flag(Access access) {
    return access == Access::read    ? "CL_MEM_READ_ONLY"
           : access == Access::write ? "CL_MEM_WRITE_ONLY"
                                     : "CL_MEM_READ_WRITE";
}

std::string buffer_flags(const Request& request) {
    constexpr std::array host{"", " | CL_MEM_HOST_READ_ONLY", " | CL_MEM_HOST_WRITE_ONLY", " | CL_MEM_HOST_NO_ACCESS"};
    const std::string access =
        kernel_flag(request.kernel_access) + host.at(static_cast<std::size_t>(request.host_access));
    if (request.kind == Kind::use_host_ptr) {
        return access + " | CL_MEM_USE_HOST_PTR";
    }
    return access + (request.kind == Kind::alloc_host_ptr ? " | CL_MEM_ALLOC_HOST_PTR" : "") +
           (request.from ? " | CL_MEM_COPY_HOST_PTR" : "");
}

std::string map_flags(MapMode mode) {
    constexpr std::array flags{"CL_MAP_READ | CL_MAP_WRITE", "CL_MAP_READ", "CL_MAP_WRITE",
                               "CL_MAP_WRITE_INVALIDATE_REGION"};
    return flags.at(static_cast<std::size_t>(mode));
}

} // namespace bufscope::code
