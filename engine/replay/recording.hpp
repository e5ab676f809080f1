// A capture as lists of the commands that move or compute bytes, each with the contents that belong to it.
#pragma once

#include "capture/file.hpp"
#include "capture/objects.hpp"

namespace bufscope::replay {

using capture::Id;
using Place = capture::Objects::Place;

struct Step {
    capture::Work work;                       ///< Its uses are only those of device memory.
    std::vector<capture::Contents> baselines; ///< Each is of a whole root.
    std::vector<capture::Contents> written;   ///< What the capture says that it wrote.
    /// What the program could see of it, which a replay therefore compares.
    std::vector<capture::Contents> seen;
    std::vector<Id> released;                       ///< Between this step and the next.
    std::uint64_t launch = 0;                       ///< How many launches the process had made before it.
    std::optional<std::uint64_t> nan_argument = {}; ///< Where it made NaNs from inputs without any.

    /// Whether the command itself brings bytes to the host.
    bool receives() const { return work.act == capture::Work::Act::read || work.act == capture::Work::Act::map; }
    bool writes(const capture::Work::Use& use) const {
        return !receives() && use.access != capture::Work::Use::Access::read;
    }
    /// As a script names it.
    std::string op() const;
};

struct Process {
    std::size_t index = 0;
    capture::Objects objects; ///< With all memory that there ever was.
    std::vector<Step> steps;

    // These throw `bad-file` for what the process does not have.
    const capture::Memory& memory(Id id) const;
    Place place(const capture::Span& span) const;
    /// Whether the use replaces every byte of its root.
    bool replaces_root(const Step& step, const capture::Work::Use& use) const;
    const capture::Stack& stack(const Step& step) const { return objects.stack(step.work.call.stack); }
};

class Recording {
public:
    static constexpr std::size_t max_steps = 1000000;
    static constexpr std::uint64_t max_memory_bytes = std::uint64_t{64} << 30U;

    /// Throws `bad-file`, `too-large`, or `unsupported` for a capture without contents.
    explicit Recording(const std::filesystem::path& path);

    const std::vector<Process>& processes() const { return processes_; }
    /// What the file as a whole lacks, in sentences.
    const std::vector<std::string>& gaps() const { return gaps_; }
    const std::string& program() const { return reader_.settings().program; }
    std::string bytes(const Process& process, const capture::Contents& contents);
    /// Its source or its binary.
    std::string text(const Process& process, const capture::Program& program);

private:
    capture::FileReader reader_;
    std::vector<Process> processes_;
    std::vector<std::string> gaps_;
};

/// Calls `visit(offset, packed, bytes)` for each run, where `packed` counts the bytes of the runs before it.
void for_each_run(const Footprint& footprint,
                  const std::function<void(std::uint64_t, std::uint64_t, std::uint64_t)>& visit);
inline std::uint64_t packed_bytes(const Footprint& footprint) {
    return footprint.runs() * footprint.bytes;
}

} // namespace bufscope::replay
