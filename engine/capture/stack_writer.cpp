#include "capture/stack_writer.hpp"

#include "capture/encoding.hpp"

#include <cctype>

namespace bufscope::capture {
namespace {

constexpr std::string_view launch_stub = "__device_stub_";

/// nvcc links CUDA's runtime into the program, and writes a stub for each kernel.
bool is_in_runtime(const Frame& frame) {
    const std::string& name = frame.function;
    const bool is_entry =
        name.size() > 4 && name.starts_with("cuda") && std::isupper(static_cast<unsigned char>(name[4])) != 0;
    return name.starts_with("libcudart_static") || name.starts_with("__cuda") || name.starts_with("cudaError cuda") ||
           name.find(launch_stub) != std::string::npos || frame.file.ends_with("/cuda_runtime.h") ||
           (is_entry && frame.line == 0 && name.find('(') == std::string::npos);
}

} // namespace

void StackWriter::drop_runtime(std::vector<Id>& frames) const {
    constexpr std::size_t deepest = 16;
    std::size_t own = std::min(frames.size(), deepest);
    while (own > 0 && !functions_[frames[own - 1]].second) {
        --own;
    }
    // The host's function of the same name as the kernel calls the stub, unless it was inlined.
    if (own != 0 && own < frames.size()) {
        const std::string &stub = functions_[frames[own - 1]].first, &caller = functions_[frames[own]].first;
        constexpr std::string_view unnamed = "(anonymous namespace)";
        const std::size_t scope = caller.find(unnamed),
                          start = scope < caller.find('<') && scope == caller.find('(') ? scope + unnamed.size() : 0;
        std::string_view name = std::string_view(caller).substr(start, caller.find_first_of("<(", start) - start);
        name.remove_prefix(name.find_last_of(": ") + 1);
        const bool is_kernel = stub.find(std::to_string(name.size()) + std::string(name)) != std::string::npos ||
                               stub.find(std::string(launch_stub) + std::string(name) + "<") != std::string::npos;
        own += stub.find(launch_stub) != std::string::npos && is_kernel ? 1 : 0;
    }
    frames.erase(frames.begin(), frames.begin() + static_cast<std::ptrdiff_t>(own < frames.size() ? own : 0));
}

void StackWriter::write(const Stack& stack, Symbols& symbols, std::string& records) {
    Encoder encoder;
    FrameList list;
    for (const Frame& frame : stack.frames) {
        auto& [first, count] = known_[frame];
        if (first == 0) {
            first = functions_.size();
            for (const Frame& resolved : symbols.resolve(frame)) {
                records += encoder.record(resolved);
                functions_.emplace_back(resolved.function, is_in_runtime(resolved));
                ++count;
            }
        }
        for (Id id = first; id < first + count && list.frames.size() < max_stack_frames; ++id) {
            list.frames.push_back(id);
        }
    }
    drop_runtime(list.frames);
    records += encoder.record(list);
}

} // namespace bufscope::capture
