#pragma once

#include "log/log.hpp"

#include <set>

namespace bufscope {

/// Follows, row by row, which names lead to another process's memory.
class AttachedMemory {
public:
    /// What may run instead of a row that could write there: the row without that part, or no command at all.
    /// Nothing if the row is harmless as it is.
    std::optional<std::vector<Command>> harmless_part(const LogEntry& entry) const;
    void pass(const LogEntry& entry);

private:
    bool names(const Range& range) const { return names_.contains(range.name); }
    bool may_write(const LogEntry& entry) const;

    std::set<std::uint64_t> allocations_;
    std::set<std::string, std::less<>> names_;
};

} // namespace bufscope
