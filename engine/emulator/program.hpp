// A kernel as the machine runs it: steps on registers, each of which has a 64-bit lane for every thread of a warp.
#pragma once

#include "core/simulation.hpp"

#include <bufscope/kernel_facts.hpp>

#include <bit>

namespace bufscope::emulator {

class Machine;
struct Step;

/// An integer is kept with zeros above its bits, and a float as its bits. Register 0 is always 0.
using Register = std::uint32_t;
/// A bit for each lane.
using Mask = std::uint64_t;
template <class T>
using PerLane = std::array<T, SimulationOptions::max_warp>;

template <class Visit>
void for_each_lane(Mask lanes, const Visit& visit) {
    for (; lanes != 0; lanes &= lanes - 1) {
        visit(static_cast<unsigned>(std::countr_zero(lanes)));
    }
}

struct Warp {
    /// Threads that go on at the same block.
    struct Branch {
        std::uint32_t block = 0;
        Mask lanes = 0;
        std::uint32_t rank = 0; ///< The lowest runs first.
    };

    std::uint64_t* lanes_of(Register index) { return registers.data() + std::size_t{index} * width; }

    Machine* machine = nullptr;
    std::uint32_t number = 0, first_thread = 0, width = 0;
    Mask threads = 0; ///< The last warp of a group may not be full.
    Mask active = 0;
    Mask taken = 0; ///< Of the active lanes, those for which the block's condition holds.
    std::vector<std::uint64_t> registers;
    std::vector<Mask> assigned;  ///< For each variable in a register, the lanes that have given it a value.
    std::vector<Branch> ready;   ///< The lowest rank last.
    std::vector<Branch> waiting; ///< At the barrier that ends their block.
};

using Handler = void (*)(Warp&, const Step&);

struct Step {
    Handler run = nullptr;
    std::array<Register, 3> in = {};
    std::array<Register, 2> out = {}; ///< Only a load of more than 8 bytes has the second.
    std::uint32_t bits = 64;          ///< Of an integer operand.
    std::uint64_t immediate = 0;
};

struct Position {
    std::string file; ///< Empty for the main file.
    std::uint32_t line = 0, column = 0;

    friend auto operator<=>(const Position&, const Position&) = default;
};

/// An access, or the reading of a variable.
struct Site {
    /// What counts as reading memory that has no value yet.
    enum class Unset {
        any_byte,
        all_bytes, ///< For a vector or a struct, which may have padding or unused members.
    };
    using Update = std::uint64_t (*)(std::uint64_t old, std::uint64_t value, std::uint64_t other);

    Position position;
    Simulation::Access::Kind kind = Simulation::Access::Kind::load;
    std::uint32_t bytes = 0, alignment = 1;
    Unset unset = Unset::any_byte;
    Update update = nullptr;   ///< Of an atomic.
    std::string variable = {}; ///< Its name.
};

inline std::string verb_of(const Site& site) {
    return std::array{"reads", "writes", "updates"}.at(static_cast<std::size_t>(site.kind));
}

/// Blocks are in the order of the source. A warp always runs its earliest block first, so threads that went different
/// ways meet again where the source joins those ways.
struct Block {
    enum class End { jump, branch, barrier, exit, unreachable };

    std::vector<Step> steps = {};
    End end = End::exit;
    std::uint32_t next = 0, otherwise = 0;
    /// The last block that jumps back to this one. Threads that go round again early, as by `continue`, wait there.
    std::uint32_t loop_end = 0;
    bool orders_local = true, orders_global = true; ///< Of a barrier.
    Position position = {};                         ///< Of its end.
};

enum class Space { global, local, constant, thread };

/// What a pointer can point into. An address is an array's index in its top 16 bits, and an offset around the middle of
/// the rest, so even a wild index is blamed on the right array.
struct Array {
    static constexpr unsigned index_shift = 48;
    static constexpr std::uint64_t origin(std::uint64_t index) { return (2 * index + 1) << (index_shift - 1); }

    Space space = Space::global;
    std::string name = {};
    std::uint64_t bytes = 0;
    Type type = {};
    std::vector<std::uint64_t> shape = {};
    std::vector<std::byte> contents = {}; ///< At the start, of a variable in global or constant memory.
    bool dynamic = false;                 ///< It is `extern __shared__`.
    bool hidden = false;                  ///< The compiler made it, to hold the first values of a thread's array.
};

/// What a thread knows of its place. Each has a register for x, y and z.
enum class Place { local_id, group_id, local_size, group_count, global_offset, dimensions };
inline constexpr Register place_registers = 3 * (static_cast<Register>(Place::dimensions) + 1);
constexpr Register register_of(Place place, unsigned axis) {
    return 1 + 3 * static_cast<Register>(place) + axis;
}

struct Program {
    /// Where an argument goes.
    struct Input {
        struct Field {
            Register target = 0;
            std::uint64_t offset_bytes = 0, bytes = 0;
        };

        std::vector<Field> fields = {};
        std::uint32_t array = 0; ///< For a pointer, or a struct, of which each thread has its own copy.
    };

    std::string entry, build_log;
    Language language = Language::opencl;
    std::vector<KernelParameter> parameters;
    std::vector<std::uint64_t> required_group;
    std::vector<Input> inputs;
    std::vector<Block> blocks;
    std::vector<Site> sites;
    std::vector<Array> arrays = {{}}; ///< The first is where null and stray pointers point.
    std::vector<std::pair<Register, std::uint64_t>> constants;
    Register registers = 1 + place_registers;
    std::uint32_t variables = 0;
};

/// Compiles the source, and lowers its entry.
Program build_program(const std::string& source, const std::string& entry, const BuildOptions& options);

/// Removes most copies between registers, and lets values that never leave their block share registers.
void pack_registers(Program& program);

// The steps that touch memory or steer the warp. For all but the last, `immediate` is an index of the sites.
/// From the address in[0] to `out`.
Handler load_handler(unsigned bytes);
/// From in[1] and in[2].
Handler store_handler(unsigned bytes);
void run_atomic(Warp& warp, const Step& step);
/// For these two, `bits` is the variable's index.
void mark_assigned(Warp& warp, const Step& step);
void check_assigned(Warp& warp, const Step& step);
void test_condition(Warp& warp, const Step& step);

} // namespace bufscope::emulator
