// A capture as its threads' launches, each with what it left in its outputs.
#pragma once

#include "replay/comparison.hpp"

#include <deque>

namespace bufscope::replay {

class CapturedRun {
public:
    static constexpr std::uint64_t max_launches = 4'000'000;

    struct Output {
        /// What few outputs of a long run have.
        struct Detail {
            Element element = {};
            std::vector<Id> blobs = {};
            std::optional<capture::Digest::Unwritten> unwritten = {};
            bool is_image = false;
        };

        std::uint64_t argument = 0;
        Id memory = 0, root = 0;
        std::uint64_t offset_bytes = 0, bytes = 0; ///< In the root.
        std::uint64_t hash = 0;                    ///< 0 if it has no digest.
        std::unique_ptr<Detail> detail = nullptr;
    };
    struct Launch {
        capture::Call call;
        Id work = 0, kernel = 0, queue = 0;
        std::uint64_t number = 0; ///< In its process, from 0.
        std::uint64_t step = 0;
        std::uint64_t inputs = 0; ///< A bit for each of its first 64 arguments that it only reads.
        bool is_checked = false;
        std::vector<Output> outputs = {};
    };
    struct LaunchingProcess {
        std::size_t index = 0;
        capture::Objects objects;
        std::deque<Launch> launches;
        std::uint64_t steps = 0;
    };
    struct Thread {
        const LaunchingProcess* process = nullptr;
        std::vector<const Launch*> launches = {};
    };

    /// Throws `bad-file`, or `unsupported` for a capture without digests.
    explicit CapturedRun(const std::filesystem::path& path);
    CapturedRun(const CapturedRun&) = delete;
    CapturedRun& operator=(const CapturedRun&) = delete;

    const std::string& name() const { return name_; }
    bool has_contents() const { return reader_.settings().contents; }
    /// By the numbers of processes and threads, which is mostly the order of their starts.
    const std::vector<Thread>& threads() const { return threads_; }
    /// Why launches may be missing, in sentences.
    const std::vector<std::string>& gaps() const { return gaps_; }
    /// Whether launches are missing from its end.
    bool is_cut() const { return is_cut_; }
    /// Throws `bad-file` unless it has that length.
    std::string blob(const Thread& thread, Id id, std::uint64_t bytes);

private:
    void read();
    void add(LaunchingProcess& process, const capture::Work& work);

    std::string name_;
    capture::FileReader reader_;
    std::map<std::size_t, LaunchingProcess> processes_;
    std::vector<Thread> threads_;
    std::vector<std::string> gaps_;
    bool is_cut_ = false;
    std::uint64_t launches_ = 0;
};

} // namespace bufscope::replay
