// The first NaN, in words.
#pragma once

#include "capture/findings.hpp"

namespace bufscope::capture {

/// Of a check that has a `count`.
Finding nan_finding(const NanCheck& check, const Objects& objects);
/// "step 412, kernel softmax, aten::_softmax in layer blocks.7.attn, model.py:88, in row [3, 11, 40]"
std::string nan_headline(const Finding& finding);

} // namespace bufscope::capture
