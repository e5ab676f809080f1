#pragma once

#include "capture/events.hpp"

#include <map>
#include <memory>

struct Dwfl;

namespace bufscope::capture {

/// Finds native frames' functions and lines in their modules' files, and in debug files installed by build id.
class Symbols {
public:
    /// A frame in inlined code becomes one for each function that was inlined there.
    Stack resolve(const Stack& stack);

private:
    std::vector<Frame> resolve(const Frame& frame);

    std::map<std::string, std::shared_ptr<Dwfl>> modules_;
    std::map<Frame, std::vector<Frame>> known_;
};

} // namespace bufscope::capture
