#pragma once

#include "language/op.hpp"
#include "language/result.hpp"

#include <map>

namespace bufscope::lessons {

bool has_name(const Inventory& inventory, const std::string& name);

/// What a lesson has made in a worker. It touches nothing else, even if the user has since reused one of the names.
class LessonResources {
public:
    /// Notes what a command made or freed.
    void record(const Op& op, const Result& result);
    void take_over(const LessonResources& other);

    /// Whether the name still stands for what the lesson made.
    bool owns(const std::string& name, const Inventory& inventory) const;
    /// The commands that let its pending work end, and free it all.
    std::vector<Command> cleanup(const Inventory& inventory) const;

private:
    std::map<std::string, std::optional<std::uint64_t>> allocations_; ///< Empty unless the name is a buffer's.
};

} // namespace bufscope::lessons
