#include "log/numbering.hpp"

namespace bufscope {

void Numbering::next_worker() {
    base_ += std::uint64_t{1} << 40;
    adopted_.clear();
}

void Numbering::apply(std::uint64_t& number) const {
    if (const auto found = adopted_.find(number); found != adopted_.end()) {
        number = found->second;
    } else if (number != 0) {
        number += base_;
    }
}

void Numbering::apply(Result& result) const {
    if (result.report) {
        for (Touch& touch : result.report->touched) {
            apply(touch.allocation);
        }
    }
    if (result.buffer) {
        apply(result.buffer->allocation);
    }
    result.schedule.for_each_allocation([this](std::uint64_t& number) { apply(number); });
}

void Numbering::apply(Inventory& inventory) const {
    for (BufferInfo& buffer : inventory.buffers) {
        apply(buffer.allocation);
    }
}

} // namespace bufscope
