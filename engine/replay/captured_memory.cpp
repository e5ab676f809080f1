#include "replay/captured_memory.hpp"

#include <algorithm>

namespace bufscope::replay {

void CapturedMemory::enter(const Step& step) {
    for (const capture::Contents& baseline : step.baselines) {
        Root& root = roots_[process_.place(baseline.span).root];
        // Memory that the host shares has a baseline at every use. Writing it each time would hide a wrong result.
        if (std::string bytes = recording_.bytes(process_, baseline); bytes != root.bytes) {
            root = {std::move(bytes), root.version + 1};
        }
    }
}

void CapturedMemory::leave(const Step& step, bool ran) {
    for (const capture::Work::Use& use : step.work.uses) {
        if (!step.writes(use)) {
            continue;
        }
        const Place place = process_.place(use.span);
        Root& root = roots_[place.root];
        const auto contents = std::ranges::find_if(step.written, [&](const capture::Contents& each) {
            return each.span.memory == use.span.memory && each.span.footprint == use.span.footprint;
        });
        if (contents == step.written.end()) {
            root.bytes.reset();
        } else if (place.footprint.bytes == process_.memory(place.root).bytes) {
            root.bytes = recording_.bytes(process_, *contents);
        } else if (root.bytes) {
            const std::string bytes = recording_.bytes(process_, *contents);
            for_each_run(place.footprint, [&](std::uint64_t offset, std::uint64_t packed, std::uint64_t count) {
                root.bytes->replace(offset, count, bytes, packed, count);
            });
        }
        root.version += ran && root.bytes ? 0 : 1;
    }
}

void CapturedMemory::release(const Step& step) {
    for (const Id id : step.released) {
        roots_.erase(id);
    }
}

const std::string* CapturedMemory::bytes(Id root) const {
    const auto found = roots_.find(root);
    if (found == roots_.end()) {
        return nullptr;
    }
    const std::optional<std::string>& held = found->second.bytes;
    return held ? &*held : nullptr;
}

std::uint64_t CapturedMemory::version(Id root) const {
    const auto found = roots_.find(root);
    return found != roots_.end() ? found->second.version : 0;
}

} // namespace bufscope::replay
