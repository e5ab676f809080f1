#pragma once

#include "language/result.hpp"

#include <unordered_map>

namespace bufscope {

/// Each worker counts its allocations afresh. The log's numbers are unique over all workers, and a buffer that a
/// replay brings back keeps the one that its rows know.
class Numbering {
public:
    void next_worker();
    void adopt(std::uint64_t workers_number, std::uint64_t logged_number) { adopted_[workers_number] = logged_number; }

    void apply(Result& result) const;
    void apply(Inventory& inventory) const;

private:
    void apply(std::uint64_t& number) const;

    std::uint64_t base_ = 0;
    std::unordered_map<std::uint64_t, std::uint64_t> adopted_;
};

} // namespace bufscope
