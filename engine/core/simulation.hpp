// What a kernel did to memory in the simulator.
#pragma once

#include <bufscope/type.hpp>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace bufscope {

struct SimulationOptions {
    static constexpr std::uint64_t max_warp = 64;

    std::uint64_t warp = 32;
    /// How many work-groups to run. If it is not given, as many as fit in about a second.
    std::optional<std::uint64_t> groups = {};
    std::vector<std::uint64_t> group = {}; ///< If given, only this work-group runs.
    std::uint64_t first_iteration = 0;     ///< Of the requests that are kept.
};

struct Simulation {
    static constexpr std::uint64_t sector_bytes = 32, banks = 32, bank_bytes = 4;
    static constexpr std::uint64_t max_requests = 8192, max_cells = 65536, max_errors = 100;

    using Index = std::array<std::uint64_t, 3>;
    enum class Space { global, local, constant };

    /// A buffer that the kernel was given, or an array that it declares.
    struct Memory {
        /// Some elements that lie side by side.
        struct Cell {
            std::uint32_t reads = 0, writes = 0; ///< An atomic counts as both.
            std::uint64_t thread = 0; ///< The first to touch them, as a flat global index with x changing fastest.
        };

        Space space = Space::global;
        std::string name;      ///< The buffer's name in the script, or the array's in the source.
        std::string parameter; ///< Empty for a declared array.
        Type type;
        std::vector<std::uint64_t> shape = {};
        /// What `cells` cover: from the first element that was touched to the last. For local memory they describe the
        /// first work-group that ran, and otherwise all that ran.
        std::uint64_t first_element = 0, cell_elements = 1;
        std::vector<Cell> cells = {};
    };

    /// One warp's execution of one access.
    struct Request {
        struct Lane {
            std::uint8_t lane = 0;
            /// For local memory, the pass that serves it, from 0. For constant memory likewise.
            std::uint8_t pass = 0;
            std::int64_t offset_bytes = 0; ///< In its `Memory`. It may be out of bounds.
        };

        std::uint32_t warp = 0; ///< Its lane 0 is thread `warp * Simulation::warp` of the group, x changing fastest.
        std::uint64_t iteration = 0; ///< How many requests this warp had made of this access before.
        std::uint32_t transactions = 0, ideal_transactions = 0;
        std::vector<Lane> lanes = {}; ///< The active ones.
    };

    /// One place in the source, and one `Memory`.
    struct Access {
        enum class Kind { load, store, atomic };

        std::string file; ///< Empty unless it is in an included file.
        std::uint32_t line = 0, column = 0;
        Kind kind = Kind::load;
        std::uint32_t memory = 0;      ///< An index of `memories`.
        std::uint32_t width_bytes = 0; ///< For each thread. A struct moves in several requests of this width.
        /// Where offset 0 lies within 128 bytes. Add it to an offset to find the sector or the bank.
        std::uint32_t base_bytes = 0;
        std::uint64_t requests = 0;
        /// Sectors of global memory, passes over the banks of local memory, or distinct addresses of constant memory.
        std::uint64_t transactions = 0;
        std::uint64_t ideal_transactions = 0; ///< If each request's bytes lay side by side.
        std::uint64_t used_bytes = 0;         ///< The sum of each request's distinct bytes.
        /// Of the first work-group that ran, in the order of warp and iteration. Each warp keeps at most
        /// `kept_iterations` of them, from `first_iteration` on.
        std::vector<Request> kept = {};
        std::vector<std::uint64_t> warp_requests = {}; ///< How many each warp of that group made.
    };

    /// All of one kind at one place in the source.
    struct Error {
        enum class Kind { out_of_bounds, race, uninitialized, barrier_divergence, misaligned };

        Kind kind = Kind::out_of_bounds;
        std::string file;
        std::uint32_t line = 0;
        Index item = {}; ///< The global index of the first thread that met it.
        std::uint64_t count = 0;
        std::string message;          ///< About that first time, in a sentence without the line.
        std::uint32_t other_line = 0; ///< For a race, of the other access.
    };

    std::string entry;
    Index global = {1, 1, 1}, local = {1, 1, 1};
    std::uint64_t warp = 32;
    std::uint64_t groups = 0, simulated_groups = 0; ///< All counts are of the simulated ones.
    Index first_group = {};
    std::uint64_t first_iteration = 0, kept_iterations = 0;
    std::vector<Memory> memories = {};
    std::vector<Access> accesses = {}; ///< In the order of the source.
    std::vector<Error> errors = {};

    bool sampled() const { return simulated_groups < groups; }
    Space space_of(const Access& access) const { return memories[access.memory].space; }
};

/// As the JSON spells them.
std::string_view to_string(Simulation::Space space);
std::string_view to_string(Simulation::Access::Kind kind);
std::string_view to_string(Simulation::Error::Kind kind);

/// What an access costs, in a few words for the margin of an editor or the end of a line.
struct AccessVerdict {
    enum class Grade { good, fair, poor };

    Grade grade = Grade::good;
    /// Of global memory: the share of the sectors' bytes that is used. Otherwise ideal over actual transactions.
    double efficiency = 1;
    std::string text; ///< "32 sectors a request, 12% used", "no bank conflict", "32-way bank conflict"
};

AccessVerdict verdict_of(const Simulation& simulation, const Simulation::Access& access);
/// "65,536 threads (256 × 256), simulated", or "…, 40 of 4,096 work-groups simulated".
std::string simulation_summary(const Simulation& simulation);
/// "line 7: race: …"
std::string error_text(const Simulation::Error& error);

} // namespace bufscope
