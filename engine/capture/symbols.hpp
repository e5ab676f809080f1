#pragma once

#include "capture/events.hpp"

#include <memory>
#include <unordered_map>

namespace bufscope::capture {

/// Finds native frames' functions and lines in their modules' files, and in debug files installed by build id.
class Symbols {
public:
    /// A frame in inlined code becomes one for each function that was inlined there. Other frames stay as they are.
    std::vector<Frame> resolve(const Frame& frame);

private:
    class Module;

    std::unordered_map<std::string, std::shared_ptr<Module>> modules_;
};

} // namespace bufscope::capture
