#include "commands/parameters.hpp"

namespace bufscope {

std::vector<Description> file_commands() {
    return {};
}

} // namespace bufscope
