// Turns a process's steps into a script's commands. Every buffer is bytes, and every command blocks. Memory and kernels
// are made at their first use and get the capture's contents then, so a script can start at any step.
#pragma once

#include "replay/captured_memory.hpp"
#include "replay/replay.hpp"
#include "replay/sinks.hpp"

namespace bufscope::replay {

class Translator {
public:
    /// `device` is null if it is not known yet. `outcome` gets notes.
    Translator(Recording& recording, const Process& process, const CapturedMemory& memory, Sink& sink,
               const DeviceInfo* device, Outcome& outcome)
        : recording_(recording), process_(process), memory_(memory), sink_(sink), device_(device), outcome_(outcome) {}

    /// Makes what the step needs, and gives the roots that it wrote. Throws with the reason if the step cannot run.
    std::vector<Id> prepare(const Step& step);
    /// Gives the bytes of a step that receives.
    std::string perform(const Step& step);
    void release(const Step& step);
    std::string fetch(const capture::Span& span);

    /// Of a launch that has been prepared.
    const std::string& kernel_name(const Step& step) const { return kernels_.at(key_of(step)).name; }
    static std::string buffer_name(Id id) { return "b" + std::to_string(id); }
    /// An image also has a buffer's name, for a view of its bytes.
    static std::string image_name(Id id) { return "image" + std::to_string(id); }

private:
    using KernelKey = std::tuple<std::vector<Id>, std::string, std::string>;
    struct Built {
        std::string name;
        std::optional<Error> failure = {};
    };

    void require_replayable(const Step& step) const;
    void make(Id id);
    /// Gives `work` the span as a range.
    void with_range(const capture::Span& span, const std::function<void(const std::string&)>& work);
    void with_mapping(const capture::Span& span, const char* mode, const std::function<void(const std::string&)>& work);
    void copy(const capture::Span& source, const capture::Span& target);
    void fill(const Step& step);

    // These are in launches.cpp.
    KernelKey key_of(const Step& step) const;
    Command kernel_command(const Step& step, const std::string& name);
    void build(const Step& step);
    Command launch_command(const Step& step) const;

    Recording& recording_;
    const Process& process_;
    const CapturedMemory& memory_;
    Sink& sink_;
    const DeviceInfo* device_;
    Outcome& outcome_;

    std::set<Id> made_;
    std::map<Id, std::uint64_t> versions_; ///< Of each root whose contents the sink has.
    std::map<KernelKey, Built> kernels_;
    std::uint64_t temporaries_ = 0;
};

/// "clEnqueueNDRangeKernel (saxpy)"
std::string call_text(const Process& process, const Step& step);
/// Whether the capture's device is this one, under the same driver.
bool is_captured_device(const capture::Device& captured, const DeviceInfo& device);

} // namespace bufscope::replay
