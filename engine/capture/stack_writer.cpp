#include "capture/stack_writer.hpp"

#include "capture/encoding.hpp"

namespace bufscope::capture {

void StackWriter::write(const Stack& stack, Symbols& symbols, std::string& records) {
    Encoder encoder;
    FrameList list;
    for (const Frame& frame : stack.frames) {
        auto& [first, count] = known_[frame];
        if (first == 0) {
            first = last_frame_ + 1;
            for (const Frame& resolved : symbols.resolve(frame)) {
                records += encoder.record(resolved);
                ++count;
            }
            last_frame_ += count;
        }
        for (Id id = first; id < first + count && list.frames.size() < max_stack_frames; ++id) {
            list.frames.push_back(id);
        }
    }
    records += encoder.record(list);
}

} // namespace bufscope::capture
