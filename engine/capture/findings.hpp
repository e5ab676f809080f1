#pragma once

#include "capture/objects.hpp"

#include <functional>
#include <map>

namespace bufscope::capture {

/// All of one kind from one place in the program.
struct Finding {
    /// The worst first.
    enum class Kind {
        crash,
        hang,
        nan,
        use_after_free,
        race,
        out_of_memory,
        possible_race,
        unwritten_read,
        failed_call,
        leak,
        duplicate_transfer,
        unused_transfer,
        round_trip,
        unused_allocation,
        repeated_allocation,
        pageable_transfer,
        stall,
    };
    enum class Severity { error, warning, waste };

    Kind kind = Kind::crash;
    std::string summary = {}; ///< Of the first time, without its place.
    std::uint64_t count = 0, bytes = 0;
    std::uint64_t time_ns = 0; ///< That the host spent in the calls.
    std::string kernel = {};
    Stack stack = {};
    Stack other_stack = {}; ///< Of the other party to a race, or of the release before a use.
    std::size_t process = 0;
    Id work = 0; ///< The last that the process had given, the first time.
    /// Of a NaN: its step, and the first one's coordinates. If the NaNs fill that row, these are the row's.
    std::optional<std::uint64_t> step = {};
    std::vector<std::uint64_t> coordinates = {};
    bool fills_row = false;

    Severity severity() const {
        return kind <= Kind::out_of_memory ? Severity::error : kind <= Kind::leak ? Severity::warning : Severity::waste;
    }
};

/// As the JSON spells them.
std::string_view to_string(Finding::Kind kind);
std::string_view to_string(Finding::Severity severity);
/// Throws `bad-value`.
Finding::Kind parse_finding_kind(std::string_view text);

/// One process's findings.
class FindingSet {
public:
    struct Occurrence {
        Finding::Kind kind;
        Id stack = 0;
        std::uint64_t bytes = 0, time_ns = 0;
        Id kernel = 0, other_stack = 0;
        Id detail = 0; ///< Anything else that keeps two groups apart.
        std::uint64_t count = 1;
        Id work = 0; ///< If it is not the latest.
    };

    explicit FindingSet(const Objects& objects) : objects_(objects) {}

    /// `summary` is asked for only the first time.
    void add(const Occurrence& occurrence, const std::function<std::string()>& summary);
    /// "clEnqueueReadBuffer", or "kernel scale".
    std::string subject(Id function, Id kernel) const;
    std::vector<Finding> list() const;

private:
    const Objects& objects_;
    std::map<std::tuple<Finding::Kind, Id, Id, Id, Id>, Finding> groups_;
};

} // namespace bufscope::capture
