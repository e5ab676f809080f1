#pragma once

#include "log/log.hpp"

#include <map>
#include <set>

namespace bufscope {

/// Which bytes of each allocation some command has written, or may have.
class WrittenBytes {
public:
    void record(const LogEntry& entry);
    /// Drops what is known of allocations that no name refers to.
    void keep_only(const Inventory& inventory);
    /// False for memory that began with contents, such as a clone or another process's allocation.
    bool never_written(std::uint64_t allocation, std::uint64_t root_byte, std::uint64_t bytes = 1) const;
    /// The first of these bytes that no plain run of writes covers. Rows with gaps may still cover it.
    std::optional<std::uint64_t> first_gap(std::uint64_t allocation, std::uint64_t root_byte,
                                           std::uint64_t bytes) const;

private:
    struct Written {
        std::map<std::uint64_t, std::uint64_t> runs; ///< Start to end; no two meet.
        /// Rows with gaps, which may be too many to list as runs.
        std::set<Footprint> blocks;

        void add(const Footprint& footprint);
    };

    std::map<std::uint64_t, Written> allocations_;
};

} // namespace bufscope
