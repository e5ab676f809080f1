#include "backends/host/pages.hpp"

#include "backends/host/room.hpp"
#include "backends/raw.hpp"
#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <cerrno>
#include <cstring>
#include <fstream>

namespace bufscope::backend::host {
namespace {

constexpr std::uint64_t huge_page_bytes = 2 << 20;

/// Gives 0 or the call's errno, which the observer's own system calls could otherwise overwrite.
template <class Function, class... Arguments>
int system_call(const char* name, Function function, Arguments... arguments) {
    const auto call = [&](Arguments... given) { return function(given...) == 0 ? 0 : errno; };
    return traced(
        name, call, [](int cause) { return status_outcome(cause, cause == 0 ? "0" : std::strerror(cause)); },
        arguments...);
}

} // namespace

bool has_transparent_huge_pages() {
    std::string modes;
    std::getline(std::ifstream("/sys/kernel/mm/transparent_hugepage/enabled"), modes);
    return !modes.empty() && modes.find("[never]") == std::string::npos;
}

void require_available(std::uint64_t bytes) {
    constexpr std::uint64_t worth_asking = 16 << 20;
    if (const std::uint64_t available = bytes < worth_asking ? bytes : available_bytes(); bytes > available) {
        refuse(ErrorCode::out_of_memory,
               "the host has {} available, which is less than {}: free something or ask for less",
               format_bytes(available), format_bytes(bytes));
    }
}

Pages::Pages(std::uint64_t bytes, Kind kind) {
    require_available(bytes);
    const bool huge = kind == Kind::huge;
    length_ = huge ? round_up(bytes, huge_page_bytes) + huge_page_bytes : bytes;
    const auto judge = [](const void* start) { return made_outcome(start, start != MAP_FAILED); };
    start_ =
        traced("mmap", ::mmap, judge, nullptr, length_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start_ == MAP_FAILED) {
        refuse(ErrorCode::out_of_memory, "the host refused to map {}", format_bytes(bytes));
    }
    data_ =
        reinterpret_cast<std::byte*>(round_up(reinterpret_cast<std::uintptr_t>(start_), huge ? huge_page_bytes : 1));
    const int cause = huge ? system_call("madvise", ::madvise, data_, length_ - huge_page_bytes, MADV_HUGEPAGE)
                      : kind == Kind::locked ? system_call("mlock", ::mlock, data_, bytes)
                                             : 0;
    if (cause != 0) {
        ::munmap(start_, length_);
        rlimit limit{};
        getrlimit(RLIMIT_MEMLOCK, &limit);
        refuse(ErrorCode::out_of_memory, "the host refused {} of {} memory ({}){}", format_bytes(bytes),
               to_string(kind), std::strerror(cause),
               huge ? "" : "; `ulimit -l` allows " + format_bytes(limit.rlim_cur));
    }
}

Pages::~Pages() {
    system_call("munmap", ::munmap, start_, length_);
}

} // namespace bufscope::backend::host
