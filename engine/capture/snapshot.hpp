// PyTorch's memory snapshots, which `torch.cuda.memory._dump_snapshot` writes, become captures.
#pragma once

#include "core/scratch_folder.hpp"

#include <optional>
#include <stop_token>

namespace bufscope::capture {

/// It looks only at the first bytes, so any pickle passes.
bool is_snapshot(const std::filesystem::path& path);

/// A capture, or a snapshot as a temporary capture that lasts as long as this does.
class OpenedCapture {
public:
    /// A snapshot takes some 20 s for each GB. Throws `bad-file` or `too-large` for one that cannot be read.
    explicit OpenedCapture(const std::filesystem::path& path, const std::stop_token& stop = {});

    /// For a `FileReader`.
    const std::filesystem::path& path() const { return path_; }

private:
    std::optional<ScratchFolder> folder_;
    std::filesystem::path path_;
};

} // namespace bufscope::capture
