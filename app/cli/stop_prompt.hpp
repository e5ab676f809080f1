// What `capture --stop-at` does while the program is stopped. It prints on standard error, since standard output is the
// program's.
#pragma once

#include "capture/live_files.hpp"
#include "cli.hpp"
#include "live/live_program.hpp"
#include "live/stopped_program.hpp"
#include "report/json_values.hpp"

namespace bufscope::cli {

class StopPrompt {
public:
    /// Commands come from the file, or else from standard input if a person is at it. Throws `bad-file`.
    StopPrompt(const std::optional<std::string>& commands, Verdict& verdict);

    /// Reports the first of the program's stops, takes commands, and returns once the program has gone on. `wait` takes
    /// the program's news for a moment.
    void serve(live::LiveProgram& program, const std::function<void()>& wait);
    /// One for each stop so far.
    const report::Json& stops() const { return stops_; }

private:
    void enter(const capture::Stop& stop);
    report::Json list_buffers(bool all);
    /// Empty at the input's end, or once the program is no longer at this stop.
    std::optional<std::string> read_line(const std::function<void()>& wait);
    bool is_still_stopped() const;
    void perform(const std::string& line);
    void run_script_command(const std::string& line);
    live::StoppedProgram& worker();

    Verdict& verdict_;
    capture::Descriptor input_;
    bool is_terminal_ = false;
    std::string unread_;
    std::size_t line_ = 0;
    report::Json stops_ = report::Json::array();

    live::LiveProgram* program_ = nullptr;
    capture::Stop stop_;
    std::optional<live::StoppedProgram> worker_;
};

/// Whether reading from this would come from the user's keyboard, rather than stop a job in the background.
bool is_own_terminal(int descriptor);

} // namespace bufscope::cli
