// Runs a program's work-groups, one at a time.
#pragma once

#include "emulator/emulator.hpp"
#include "emulator/error_list.hpp"
#include "emulator/paged_copy.hpp"
#include "emulator/program.hpp"

#include <deque>

namespace bufscope::emulator {

class Tracer;

/// An array of the program, as one launch has it.
struct Region {
    Space space = Space::global;
    std::string name = {}, parameter = {};
    Type type = {};
    std::vector<std::uint64_t> shape = {};
    std::uint64_t bytes = 0;
    std::uint64_t base_bytes = 0; ///< Where it starts within 256 bytes.
    bool read_only = false, hidden = false;

    std::size_t store = 0;         ///< Regions that may overlap have the same.
    std::uint64_t start_bytes = 0; ///< In that store.
    std::byte* data = nullptr;     ///< Its first byte, unless it is in `copy`. In thread memory, thread 0's.
    PagedCopy* copy = nullptr;

    /// "tile[3][5]"
    std::string element_text(std::int64_t offset_bytes) const;
};

/// The part of a warp's access that falls in one region.
struct Request {
    std::uint32_t site = 0, region = 0;
    Mask lanes = 0;
    Mask valid = 0;   ///< Those in bounds.
    Mask changes = 0; ///< Those that store something new.
    PerLane<std::int64_t> offsets;
};

class Machine {
public:
    using Index = Simulation::Index;

    /// `variables` has the bytes of the program's arrays in global and constant memory.
    Machine(const Program& its_program, const Launch& launch, std::span<std::vector<std::byte>> variables,
            std::uint32_t warp_width);

    /// Throws `too-large` once `work` passes the limit.
    void run_group(const Index& id, std::uint64_t work_limit);
    Index group_at(std::uint64_t flat) const;
    /// Of a thread of a group.
    Index global_index(const Index& of_group, std::uint64_t thread) const;
    /// "thread 7" or "thread (3, 4)"
    std::string thread_text(const Index& index) const;

    /// Notes an error of a thread of the running group. `what` follows the thread's name in the message.
    void report(Simulation::Error::Kind kind, const Position& position, std::uint64_t thread, std::uint64_t count,
                const std::function<std::string()>& what, std::uint32_t other_line = 0);

    /// For memory.cpp: checks each request of a step, and has `move` carry out its valid lanes.
    template <unsigned Bytes, class Move>
    void access(Warp& warp, const Step& step, const Move& move);

    const Program& program;
    std::size_t dimensions;
    Index global{1, 1, 1}, local{1, 1, 1}, offset{}, group_counts{1, 1, 1};
    std::uint64_t group_threads = 1, groups = 1;
    std::vector<Region> regions;
    std::size_t stores = 0;
    Index group{};            ///< The one that is running.
    Tracer* tracer = nullptr; ///< Set for a simulation.
    ErrorList errors;
    /// Roughly in steps. It does not depend on the computer, so the same groups are sampled everywhere.
    std::uint64_t work = 0;

private:
    void place_arrays(std::span<std::vector<std::byte>> variables, std::uint64_t shared_bytes);
    void place_arguments(const Launch& launch);
    void make_warps(std::uint32_t width);
    void run_warp(Warp& warp, std::uint64_t work_limit);
    /// Lets the waiting threads go on. Returns false if all have ended.
    bool pass_barrier();
    /// Takes those of the lanes that point into the same region as the first.
    void aim(Request& request, const std::uint64_t* addresses, Mask lanes) const;
    void report_bad_addresses(const Warp& warp, const Request& request);
    void check_thread_memory(const Warp& warp, const Request& request);

    std::vector<Warp> warps_;
    std::vector<std::pair<Register, std::uint64_t>> inputs_;
    std::vector<std::pair<std::uint32_t, std::vector<std::byte>>> passed_structs_;
    std::deque<std::vector<std::byte>> local_memory_;
    std::deque<PagedCopy> copies_;
    std::uint64_t thread_bytes_ = 0;
    std::vector<std::byte> thread_memory_;
    std::vector<std::uint8_t> thread_memory_set_; ///< In a simulation, whether each of those bytes has a value.
    std::uint64_t next_checkpoint_ = 0;
};

} // namespace bufscope::emulator
