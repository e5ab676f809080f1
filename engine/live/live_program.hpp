#pragma once

#include "client/discovery.hpp"
#include "core/scratch_folder.hpp"
#include "live/messages.hpp"

namespace bufscope {
class CallReader;
class Transport;
} // namespace bufscope

namespace bufscope::live {

/// A capture on the settings' machine. Nothing here waits but `take`. Once this is gone, and anyone else who attends,
/// a stopped program runs on.
class LiveProgram {
public:
    /// The file's bytes go to `copy` as they come, if that is not empty. Throws `bad-file` or `crashed`.
    LiveProgram(const WorkerSettings& settings, Start start, const std::filesystem::path& copy = {});
    ~LiveProgram();
    LiveProgram(const LiveProgram&) = delete;
    LiveProgram& operator=(const LiveProgram&) = delete;

    /// Waits at most this long. The last news has the end, also if the way to the program is lost.
    std::vector<News> take(std::chrono::milliseconds timeout);
    /// Some news has come in part.
    bool is_receiving() const { return !incoming_.empty() && !end_; }
    /// As the latest news had them.
    const State& state() const { return state_; }
    const std::optional<End>& end() const { return end_; }

    // These count only after the first state.
    /// After the first two, the stops are forgotten at once. Throws `unsupported` for a NaN that is not looked for.
    void give(const capture::Order& order);
    void kill();
    void signal(int number);
    void give_input(std::string bytes);

    /// For workers inside that process.
    WorkerSettings inside(const capture::Stop& stop) const;

private:
    void ask(const Ask& ask);
    void accept(News& news);

    WorkerSettings settings_;
    std::filesystem::path copy_path_;
    struct Parts;
    std::unique_ptr<Parts> parts_;
    std::string incoming_, copy_problem_;
    State state_;
    std::uint64_t outdated_order_ = 0;
    std::optional<End> end_;
};

/// A file on this machine: the one that is named, or for a `remote:` path a temporary copy.
class FetchedFile {
public:
    /// Waits for all of it, unless `settings.interrupted` says yes. Throws `bad-file` or `cancelled`.
    FetchedFile(const WorkerSettings& settings, const std::string& typed);

    const std::filesystem::path& path() const { return path_; }

private:
    std::optional<ScratchFolder> scratch_;
    std::filesystem::path path_;
};

/// The path on the workers' machine, if it starts with `remote:`.
std::optional<std::string> far_path(const std::string& typed);

} // namespace bufscope::live
