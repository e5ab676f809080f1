#include "lessons/lesson.hpp"

#include "lessons/actions.hpp"

#include <algorithm>

namespace bufscope::lessons {

bool Step::simulates() const {
    return std::ranges::any_of(actions, [](const Action& action) { return Op(action.command).is<op::Simulate>(); });
}

bool Step::measures() const {
    return bench || std::ranges::any_of(actions, [](const Action& action) { return is_timed_launch(action.command); });
}

const KernelBlock& kernel_block_of(Language language) {
    return *std::ranges::find(kernel_blocks, language, &KernelBlock::language);
}

bool Lesson::offers_languages() const {
    return std::ranges::any_of(steps, [](const Step& step) { return !step.opencl.empty() && !step.cuda.empty(); });
}

} // namespace bufscope::lessons
