#pragma once

#include "client/messages.hpp"
#include "language/op.hpp"

#include <map>

namespace bufscope {

/// Follows the user's kernels through a worker's requests and replies, since a long kernel looks like a hung driver.
class Launches {
public:
    void sent(std::uint64_t request, const Op& op);
    void answered(const wire::Reply& reply);
    /// The oldest kernel that has not ended, of the requests up to this one: "'k' (saxpy)". Empty if there is none.
    std::string running(std::uint64_t up_to_request) const;

private:
    std::map<std::string, std::string> entries_;      ///< By the kernel's name in the script.
    std::map<std::uint64_t, std::string> unfinished_; ///< By request.
};

} // namespace bufscope
