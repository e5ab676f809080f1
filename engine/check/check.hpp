// Checks a driver against its specification, from outside its worker. See docs/checking.md.
#pragma once

#include "client/discovery.hpp"
#include "language/result.hpp"

#include <array>
#include <functional>
#include <set>
#include <stop_token>

namespace bufscope::check {

using Script = std::vector<Command>;

enum class Area { read_write, fill, copy, rect, sub_buffer, map, access, limits, events, timing, image };

inline constexpr std::array all_areas{Area::read_write, Area::fill,   Area::copy,   Area::rect,
                                      Area::sub_buffer, Area::map,    Area::access, Area::limits,
                                      Area::events,     Area::timing, Area::image};

/// "read-write", "sub-buffer"…
std::string_view area_name(Area area);
/// One sentence on what the area's cases ask.
std::string_view area_purpose(Area area);
/// Throws `bad-value`.
Area parse_area(std::string_view name);

/// What sets a command apart, such as "call clEnqueueFillBuffer", "sub-buffer" and "pattern of 16".
using Traits = std::set<std::string>;

/// A finding of an earlier run, which does not fail this one.
struct KnownFinding {
    /// Either of these identifies it.
    std::string id = {}, summary = {};
    /// As in `Finding`. If there are any, a fault that also shows where none of them holds is new.
    std::vector<Traits> conditions = {};
};

struct Request {
    static constexpr std::uint64_t usual_sequences = 2000;

    /// Any spelling; empty for the starting device.
    std::string device = {};
    /// The same seed gives the same cases in the same order.
    std::uint64_t seed = 1;
    /// Bounds the whole run, with its shrinking and whatever hangs. Zero is no limit.
    std::chrono::milliseconds time = {};
    /// How many random sequences must follow the systematic cases. Without it, `usual_sequences` do if time allows.
    std::optional<std::uint64_t> sequences = {};
    /// The largest buffer of the cases that try each call at large sizes and offsets.
    std::uint64_t largest_bytes = 64 << 20;
    /// Adds the 2 GiB and 4 GiB boundaries.
    bool large = false;
    /// Empty for all.
    std::vector<Area> areas = {};
    /// The user's own script, to run instead of the cases.
    std::filesystem::path script = {};
    /// With a script: a second device to compare with, instead of the model.
    std::string against = {};
    /// With a script: a finding may hold the values of the files that it loads.
    bool include_data = false;
    std::vector<KnownFinding> known = {};
};

/// Some bytes around the first that was wrong. The lists are equally long, and at most 256 bytes.
struct Difference {
    std::string buffer;             ///< Its name in the finding's script.
    std::uint64_t offset_bytes = 0; ///< Of `expected[0]` in the buffer.
    std::vector<std::byte> expected, actual;
    std::vector<bool> defined;     ///< False where any value would do. There `expected` repeats `actual`.
    std::uint64_t first_byte = 0;  ///< The first wrong one, in the buffer.
    std::uint64_t wrong_bytes = 0; ///< In all that was read.
};

struct Finding {
    enum class Kind { wrong_bytes, wrong_status, wrong_answer, crash, hang };

    Area area = Area::read_write;
    Kind kind = Kind::wrong_bytes;
    /// Unique in its report and fit for a file's name, such as "03-rect".
    std::string name;
    /// One line, such as "clEnqueueCopyBuffer accepts ranges that overlap".
    std::string summary;
    std::string expected, actual;
    /// What the wrong bytes suggest, such as "one bit is flipped: bit 3 of byte 17". May be empty.
    std::string diagnosis;
    /// The rule in our own words, and where the specification has it.
    std::string rule;
    std::optional<Difference> difference;
    /// They fail at the index `failing` on this driver, and pass on one that is right. There are none if the fault
    /// needs data that must stay private.
    Script commands;
    std::size_t failing = 0;
    /// A stand-alone C file. It is empty if there can be none, and `notes` then says why.
    std::string reproducer;
    /// Such as "cc 03-rect.c -lOpenCL".
    std::string build_command;
    /// How many cases showed it, and the titles of the first few of the others.
    std::uint64_t cases = 1;
    std::vector<std::string> also;
    /// Such as "it showed in 2 of 5 fresh workers".
    std::vector<std::string> notes;
    /// It is the same in every run that meets this fault.
    std::string id;
    /// For each call that showed it, what the failing commands had in common.
    std::vector<Traits> conditions;
    /// False where the specification is silent or vague, as `rule` then explains.
    bool specified = true;
    /// The request lists it.
    bool known = false;

    /// The commands as a file, with the summary as a comment. Empty if there are none.
    std::string script() const;
    /// Where a command is in that file.
    static std::size_t line_of(std::size_t command) { return command + 3; }
    std::size_t line() const { return line_of(failing); }
};

/// "wrong-bytes", "wrong-status", "wrong-answer", "crash" or "hang".
std::string_view kind_name(Finding::Kind kind);

struct Tally {
    Area area = Area::read_write;
    /// Systematic cases. Random sequences are added as they run, so the three below never sum to more.
    std::uint64_t planned = 0;
    std::uint64_t passed = 0, failed = 0, skipped = 0;
    /// After merging.
    std::uint64_t findings = 0;

    std::uint64_t done() const { return passed + failed + skipped; }
};

/// Cases that do not apply to this device.
struct Skip {
    Area area = Area::read_write;
    std::string reason;
    std::uint64_t cases = 0;
};

struct Progress {
    /// Such as "fill: a pattern of 128 bytes", "random sequence 17" or "shrinking 03-rect".
    std::string activity;
    /// From 0 to 1, by cases or by time, whichever is further.
    double fraction = 0;
    /// One for each area that was asked for, in the order of `all_areas`.
    std::vector<Tally> tallies;
};

struct Outcome {
    Request request;
    DeviceInfo device;
    /// What the driver was checked against, such as "OpenCL 1.2".
    std::string specification;
    double seconds = 0;
    /// Those that ran, with the random sequences. For a script, its commands.
    std::uint64_t cases = 0;
    std::uint64_t sequences = 0;
    std::vector<Tally> tallies;
    std::vector<Skip> skips;
    /// Crashes, wrong bytes and hangs come first.
    std::vector<Finding> findings;
    /// What limits the result.
    std::vector<std::string> notes;
    /// The notes about what was asked for and not judged, such as cases that time did not reach.
    std::vector<std::string> unjudged;
    /// Why no more workers could be started, if that ended the run.
    std::optional<Failure> failure;

    bool complete() const { return unjudged.empty(); }
};

/// Both are called on the thread that calls `run`.
struct Listener {
    /// At most 20 times a second, and once at the end.
    std::function<void(const Progress&)> progress = {};
    /// A finding, by its index in the outcome. An index comes again whenever its finding was shrunk or merged with,
    /// and when the findings are sorted at the end.
    std::function<void(std::size_t index, const Finding&)> found = {};
};

/// Blocks until done, out of time or stopped; a stop takes effect at once and keeps what was found. It starts and ends
/// its own workers. Throws `no-such-device`, the refusal or failed expectation of a user's script with its line, or
/// `crashed` or `timed-out` if the driver does not start.
Outcome run(const WorkerSettings& settings, const Discovery& discovery, const Request& request,
            const Listener& listener = {}, const std::stop_token& stop = {});

/// "2 findings (1 known), but not everything was judged".
std::string findings_text(const Outcome& outcome);
/// "412 cases in 3.1 s: 2 findings".
std::string verdict(const Outcome& outcome);
/// What a run of this kind does not look at, even when it is complete.
std::vector<std::string> untested(const Outcome& outcome);
/// Expected, Actual, Diagnosis and Rule with their labels, without those that are empty.
std::vector<std::pair<std::string, std::string>> labelled_facts(const Finding& finding);
/// Rows of 16 bytes in hexadecimal, expected over actual, with the wrong ones marked.
std::string difference_text(const Difference& difference);
/// One finding with the driver's version, its script and its C file, to paste into a tracker.
std::string markdown(const Outcome& outcome, const Finding& finding);
/// The whole report.
std::string markdown(const Outcome& outcome);

struct Written {
    struct Files {
        std::filesystem::path script, reproducer, markdown; ///< The first two are empty if the finding has none.
    };

    std::filesystem::path report;
    std::vector<Files> findings;
};

/// Writes report.md, and NAME.bufscope, NAME.c and NAME.md for each finding. It makes the folder. Nothing is replaced:
/// if any of those names is taken, the files go to a new folder within it, run-2 or the next. Throws `bad-file`.
Written write_folder(const Outcome& outcome, const std::filesystem::path& folder);

} // namespace bufscope::check
