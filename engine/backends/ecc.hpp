#pragma once

namespace bufscope::backend::opencl {

/// What the first device of a cl_context says of itself.
bool corrects_errors(void* context);

} // namespace bufscope::backend::opencl
