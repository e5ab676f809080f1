#pragma once

#include "memory/scheduler.hpp"

namespace bufscope::detail {

/// Planning and scheduling cost a microsecond or two, a fifth of the smallest transfer. A blocking, unobserved
/// operation on plain device memory with nothing pending has no rule to break and nothing to wait for, so it goes
/// straight to the driver. In every other case the fast path is not `open`, and the general route is taken.
class FastPath {
public:
    FastPath(const AnyBuffer& buffer, std::uint64_t bytes, bool writes, const How& how);

    bool host_may_use() const { return allocation_.placement.host_access == Access::read_write; }
    backend::Device& driver() const { return *allocation_.device->driver; }
    Event run(std::string_view call, const std::function<void(backend::Queue&)>& work) const;

    bool open = false;
    backend::Place place;

private:
    Allocation& allocation_;
    std::uint64_t bytes_;
};

} // namespace bufscope::detail
