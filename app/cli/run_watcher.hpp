#pragma once

#include "files/atomic_file.hpp"
#include "language/command.hpp"
#include "log/chrome_trace.hpp"
#include "log/races.hpp"
#include "verdict.hpp"

namespace bufscope::cli {

/// Reports a script's races on standard error, and writes its timeline if there is a file for that.
class RunWatcher {
public:
    /// Throws `bad-file` before anything has run.
    RunWatcher(const std::optional<std::string>& timeline_path, Verdict& verdict);

    void name(std::size_t line, const Command& command);
    /// In the script's order, once the line's work has ended or never will.
    std::vector<timeline::Race> add(std::size_t line, const Result& result);
    void report(std::span<const timeline::Race> races);
    void finish();

private:
    Verdict& verdict_;
    timeline::RaceFinder finder_;
    std::size_t findings_ = 0, warnings_ = 0;
    std::optional<files::AtomicFile> file_;
    timeline::Timeline timeline_;
    std::map<std::size_t, timeline::Caption> captions_;
};

} // namespace bufscope::cli
