// One run through a process's steps, in fresh workers.
#pragma once

#include "replay/comparison.hpp"
#include "replay/translator.hpp"

namespace bufscope::replay {

/// What all the passes over one process share.
struct Setting {
    const check::RunContext& context;
    const Request& request;
    Recording& recording;
    const Process& process;
    const DeviceInfo& device;
    const DeviceInfo* against = nullptr;
    std::filesystem::path scratch = {};
};

/// Where a pass went wrong.
struct Deviation {
    std::size_t step = 0;
    /// It is in the writing of a buffer's earlier contents, and not in the step's own command.
    bool in_preparation = false;
    std::optional<Lost> lost = {};

    // The rest is for wrong bytes.
    capture::Span span = {}; ///< What was compared.
    WrongLane first = {};
    std::uint64_t differing = 0;
    std::string expected = {}, actual = {}; ///< A few lanes from the first on.
};

class Pass {
public:
    /// `outcome` gets the counts, the omissions and the notes.
    Pass(const Setting& setting, Outcome& outcome);

    /// Compares what the program saw, up to the first difference.
    std::optional<Deviation> compare();
    /// Runs up to such a difference, and looks at the whole of each buffer after every step that can have led to it.
    /// Gives the step that its wrong bytes first came from, or nothing if they do not come again.
    std::optional<Deviation> trace(const Deviation& seen);

    const std::set<std::size_t>& omitted() const { return omitted_; }

private:
    struct Side {
        Side(const Setting& setting, const DeviceInfo& device, const CapturedMemory& memory, Outcome& outcome)
            : sink(setting.context, device, setting.scratch),
              translator(setting.recording, setting.process, memory, sink, &device, outcome) {}

        DeviceSink sink;
        Translator translator;
    };
    /// For each byte of a root, 0 if it is right, and otherwise 1 more than its origin's index.
    using Blame = std::vector<std::uint32_t>;

    std::optional<Deviation> run(std::size_t end);
    std::optional<Deviation> run_step(const Step& step);
    std::optional<Deviation> compare_seen(const Step& step, const std::vector<std::string>& received);
    /// Updates a root's blame. Bytes that have become wrong get `cause`, or else this step as a new origin.
    void inspect(Id root, std::uint32_t cause);
    void inspect_writes(const Step& step);
    /// The earliest origin among the wrong bytes that the step reads.
    std::uint32_t cause_of(const Step& step) const;
    void count_wrong(Deviation& deviation, const WrongLane& lane, std::string_view actual,
                     std::string_view expected) const;

    const Setting& setting_;
    const Process& process_;
    Outcome& outcome_;
    CapturedMemory memory_;
    Comparison comparison_;
    std::vector<std::unique_ptr<Side>> sides_; ///< The device under test, and then the reference if there is one.
    std::size_t index_ = 0;
    bool preparing_ = false;
    std::set<std::size_t> omitted_, watched_;
    std::vector<Deviation> origins_;
    std::map<Id, Blame> blame_;
};

} // namespace bufscope::replay
