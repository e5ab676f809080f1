// `launch repeat=`.
#pragma once

#include "interpreter/call.hpp"

namespace bufscope {

/// Follows the launch that `call` has just reported, which was the warm-up, and sets the result's times.
void repeat_launch(Call& call, const Kernel& kernel, const std::vector<KernelArgument>& arguments,
                   const op::Launch& op);

} // namespace bufscope
