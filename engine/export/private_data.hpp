// A reproducer is meant to be published, so it has no path, and no file's values unless they are asked for.
#pragma once

#include "export/script.hpp"

namespace bufscope::code {

/// Follows the generated values that stand in for files, from allocation to allocation.
class PrivateData {
public:
    /// Takes the steps in the order in which they run. Throws `ProgramError` for an `expect` that needs the real
    /// values.
    void follow(const Step& step, std::span<const outline::RangeUse> uses);
    /// What a reader of the program must be told.
    std::vector<std::string> remarks() const;

private:
    using Lines = std::set<std::size_t>;

    Lines& sources_of(const outline::RangeUse& use);
    void check_expectation(const Step& step, std::span<const outline::RangeUse> uses);

    std::map<std::size_t, Lines> sources_; ///< By allocation: the lines of the loads that its bytes may come from.
    Lines replaced_, carried_, attached_, compared_, saves_;
};

/// Leaves only the words that a program needs and that say nothing of the user's files.
void remove_paths(Op& op);

} // namespace bufscope::code
