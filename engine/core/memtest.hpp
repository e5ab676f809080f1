// A memory test's request and what it finds, as plain data. A word has 64 bits, and an address is the offset of a word
// in the tested memory.
#pragma once

#include <bufscope/facts.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bufscope {

struct MemtestRequest {
    std::string device;
    std::optional<std::uint64_t> bytes = {}; ///< Else most of the free memory.
    std::uint64_t passes = 1;                ///< 0 loops until it is cancelled.
    std::vector<std::string> tests = {};     ///< All if empty.
    bool stop_at_error = false;
    double fade_seconds = 1; ///< For each of the fade's two patterns.
    std::optional<std::uint64_t> seed = {};
};

/// One test's sums over all passes.
struct MemtestScore {
    std::string name;
    std::uint64_t passes = 0; ///< That it has completed.
    std::uint64_t errors = 0;
    std::uint64_t traffic_bytes = 0; ///< Read plus written on the device.
    double seconds = 0;              ///< By the host's clock, without the fade's waiting.
    std::uint64_t bus_bytes = 0;     ///< Transferred, in `bus_seconds` of those seconds.
    double bus_seconds = 0;
};

struct MemtestRecord {
    std::uint64_t address = 0, expected = 0, actual = 0, second_read = 0;
    std::string test = {};
    std::uint64_t pass = 0; ///< From 1.
};

/// A suggested cause for some of the errors.
struct MemtestFinding {
    /// In the order in which findings are listed.
    enum class Cause { aliased_addresses, stuck_bit, intermittent, fading, bus, transient, unknown };

    Cause cause = Cause::unknown;
    std::string summary = {};
    std::optional<std::uint64_t> address = {};  ///< The lowest that it explains.
    std::uint64_t bits = 0;                     ///< A mask of those that were wrong.
    std::optional<std::uint64_t> stuck_at = {}; ///< 0 or 1, if they all are stuck the same way.
    std::optional<std::uint64_t> alias = {};    ///< The address whose data `address` held.
};

/// As the JSON report spells it.
std::string_view to_string(MemtestFinding::Cause cause);

struct MemtestEcc {
    std::optional<bool> enabled;
    std::optional<std::uint64_t> corrected, uncorrected; ///< Since the test began.
    std::string source;                                  ///< Who tells, or why nobody does.
};

/// With the counts since `start`.
MemtestEcc ecc_since(const MemtestEcc& start, MemtestEcc now);

/// All that is known so far. Each replaces the last.
struct MemtestUpdate {
    enum class State { running, complete, stopped_at_error, cancelled, failed };

    State state = State::running;
    std::string device, device_name, driver_version;
    std::uint64_t bytes = 0, blocks = 0, seed = 0;
    std::uint64_t passes = 0; ///< Completed.
    double seconds = 0;

    std::string activity;                      ///< A test's name, or what else is being done.
    std::optional<std::uint64_t> running_test; ///< Its place in `tests`, while the activity is a test.
    double share = 0;                          ///< Of this pass.
    std::uint64_t position = 0;                ///< The address that the sweep has reached.

    std::uint64_t errors = 0;                      ///< Readings of a word that were wrong.
    bool errors_exact = true, bits_exact = true;   ///< Else these counts are lower bounds.
    std::vector<std::uint64_t> bits_up, bits_down; ///< For each bit, how often a 0 read as 1, and a 1 as 0.
    std::uint64_t region_bytes = 0;
    std::vector<std::uint64_t> regions; ///< The errors in each.

    std::vector<MemtestScore> tests;
    std::vector<MemtestRecord> records; ///< A sample of the first errors.
    std::vector<MemtestFinding> diagnosis;
    MemtestEcc ecc;
    std::vector<std::string> notes;

    std::string machine, pci_address, uuid; ///< Where the device is.
    MemtestEcc ecc_at_start;                ///< With the counts since their source began to count.
    bool endless = false;                   ///< It was to run until it is cancelled.
    std::optional<ErrorCode> failure;       ///< Of a test that has `failed`. The last of the notes has the message.

    void set_device(const DeviceInfo& info);
    /// Notes the error that ended the test.
    void end_with(const Error& error);
};

/// In the order of their exit statuses.
enum class MemtestVerdict { passed, faulty, incomplete, crashed };

/// Either the test saw errors, or ECC counted some.
bool has_faults(const MemtestUpdate& result);
MemtestVerdict verdict_of(const MemtestUpdate& result);

enum class MemoryTest {
    own_address,
    walking_ones,
    walking_zeros,
    moving_inversions,
    random,
    modulo_20,
    block_move,
    bit_fade,
    transfer
};

struct MemoryTestInfo {
    MemoryTest test;
    std::string_view name, purpose;
};

/// In the order of the enumeration, in which they run.
std::span<const MemoryTestInfo> memory_tests();

/// Those that the request names, each once and in their order. Throws `no-such-name`, or `bad-value` for another of its
/// fields.
std::vector<MemoryTestInfo> requested_tests(const MemtestRequest& request);

/// Whether `all` is among the names.
bool asks_for_all(const MemtestRequest& request);

inline constexpr double max_fade_seconds = 86400;

} // namespace bufscope
