#pragma once

#include "capture/summary.hpp"

#include <thread>

namespace bufscope::capture {

/// Reads a capture while it is being written, so that little is left to do when the program ends.
class RunningSummary {
public:
    /// The file must have its first chunk. One that cannot be read back is left to `finish`.
    void start(const std::filesystem::path& path);
    /// As `summarise`, whether or not it has been started.
    Summary finish(const std::filesystem::path& path);

private:
    /// Returns whether there was a chunk.
    bool read_chunk();

    std::optional<FileReader> file_;
    Analysis analysis_;
    std::jthread reader_;
};

} // namespace bufscope::capture
