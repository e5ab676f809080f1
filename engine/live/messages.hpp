// What a `LiveProgram` and its attendant, `bufscope-cli attend`, say to each other. The attendant runs on the program's
// machine, so that a window or a command line can be anywhere. A message is its length and its members.
#pragma once

#include "capture/encoding.hpp"
#include "capture/live.hpp"

namespace bufscope::live {

/// With a command, the attendant captures it. Else with a folder, it joins the capture that runs there. Else it only
/// sends the file.
struct Start {
    std::vector<std::string> command = {};
    std::string folder = {};
    std::string file = {}; ///< For a command, empty means a temporary one.
    bool sends_file = false;
    std::optional<capture::Order> order = {};

    // For a command.
    capture::Settings settings = {};
    std::string directory = {};
    std::uint64_t timeout_ms = 60'000;
    bool ends_hang = false;
    bool takes_input = false;   ///< Otherwise its input is empty.
    bool line_buffered = false; ///< Its standard output is a terminal, so that each line comes at once.
};

struct Ask {
    std::optional<Start> start = {};
    std::optional<capture::Order> order = {};
    std::uint64_t signal = 0;
    std::optional<std::string> input = {}; ///< Empty for its end. The next must wait for `wants_input`.
    std::uint64_t taken = 0;               ///< How many more `News` have been dealt with.
};

struct State {
    std::string folder;
    capture::Subject subject;
    capture::Order order = {};
    std::vector<capture::Stop> stops = {}; ///< Under that order, and the first to stop first.
};

struct End {
    std::optional<capture::Ending> ending = {}; ///< Only of a command that has run.
    std::string problem = {};                   ///< As in `Collected`.
    std::string failure = {};                   ///< Why it could not be started or followed.
};

struct News {
    std::string output = {}, errors = {}; ///< What the program has printed.
    std::string file_bytes = {};
    std::string notice = {};
    bool wants_input = false;
    std::optional<State> state = {}; ///< The first comes once the start's order has been given.
    std::optional<End> end = {};
};

std::string encode(const Ask& ask);
std::string encode(const News& news);
/// Each takes the first message off the front, if it has all come. They throw `crashed` at damage.
std::optional<Ask> take_ask(std::string& bytes);
std::optional<News> take_news(std::string& bytes);

} // namespace bufscope::live
