// Turns a kernel's LLVM instructions into a Program.
#pragma once

#include "emulator/arithmetic.hpp"
#include "emulator/ir.hpp"

#include <map>
#include <set>
#include <span>
#include <unordered_map>

namespace bufscope::emulator {

class Lowering {
public:
    /// The kernel has been flattened, and the program has its language and parameters.
    static void lower(const ir::Unit& unit, ir::Value kernel, Program& program);

private:
    /// One for each of a value's fields.
    using Registers = std::vector<Register>;
    using Fields = std::vector<ir::Field>;

    /// A number or a vector whose address is never taken, and which therefore lives in registers.
    struct Variable {
        std::uint32_t index = 0;
        Registers registers;
    };

    /// How a value lies in memory.
    struct Transfer {
        Register address = 0;
        Fields fields;
        std::uint64_t alignment = 1;
        std::uint64_t request_bytes = 16; ///< The most that a thread moves at once.
        std::vector<bool> wanted = {};    ///< Which fields move, if not all.
    };

    struct Builtin {
        std::string name; ///< As in OpenCL.
        bool is_signed = false;
        ir::Value call = nullptr;
        std::vector<ir::Value> arguments = {};
    };

    Lowering(const ir::Unit& unit, Program& program) : unit_(unit), program_(program) {}

    // lowering.cpp
    void add_inputs(ir::Value kernel);
    void lower_block(ir::BasicBlock block);
    void lower_end(ir::BasicBlock block, ir::Value end);
    Registers lower_instruction(ir::Value instruction);
    Registers compare(ir::Value instruction);
    Registers reinterpret(ir::Value instruction);
    Registers rearrange(ir::Value instruction);
    Registers members(ir::Value instruction);
    const Registers& phi_input(ir::Value phi);
    [[noreturn]] void refuse_beyond(const std::string& what) const;

    Registers fresh(std::size_t count);
    Register constant(std::uint64_t bits);
    Register emit(Step step, Register a, Register b = 0, Register c = 0);
    void assign(Register target, Register source);
    Register convert(Register value, Number from, Number to);
    /// Halves are computed as floats. `gives_real` is false for a test.
    Register apply(const Step& step, Number type, Registers operands, bool gives_real = true);
    Register apply(std::string_view name, Number type, const Registers& operands);
    /// Applies it to each field. An operand with one field goes with all of them.
    Registers apply_each(std::string_view name, Number type, const std::vector<Registers>& operands);
    Register choose(const Registers& choices, Register index, Register otherwise);
    Registers registers_of(ir::Value value);
    Register register_of(ir::Value value) { return registers_of(value).at(0); }
    Fields fields_of(ir::Value value) const { return unit_.fields_of(llvm().TypeOf(value)); }
    /// Of its first field.
    Number number_of(ir::Value value, bool is_signed = false) const;

    // lower_memory.cpp
    std::vector<std::uint64_t> evaluate(ir::Value value);
    std::uint32_t add_array(Array array, ir::Type type);
    std::uint32_t array_of(ir::Value variable);
    /// The constant part of a `getelementptr`'s offset. Its other indexes are added to `address`, if that is given.
    std::uint64_t offset_of(ir::Value instruction, Register* address);
    Register offset_address(Register address, std::uint64_t offset_bytes);
    Registers lower_alloca(ir::Value instruction);
    Registers lower_load(ir::Value instruction);
    void lower_store(ir::Value instruction);
    void lower_block_move(ir::Value call, bool fills);
    Transfer transfer_of(ir::Value instruction, ir::Value pointer, ir::Type type);
    /// Each request that it takes, as a run of its fields.
    static std::vector<std::pair<std::size_t, std::size_t>> requests_of(const Transfer& transfer);
    Step memory_step(const Transfer& transfer, std::size_t first, std::size_t end, Simulation::Access::Kind kind);
    Registers load(const Transfer& transfer);
    void store(const Transfer& transfer, const Registers& values);
    std::uint64_t add_site(Site site);

    // builtins.cpp. Those with an optional result leave it empty for a function that is not theirs.
    Registers lower_call(ir::Value call);
    Registers lower_intrinsic(ir::Value call, const std::string& name);
    void end_at_barrier(bool orders_local, bool orders_global);
    std::optional<Registers> work_item_function(const Builtin& builtin);
    std::optional<Registers> memory_function(const Builtin& builtin);
    std::optional<Registers> atomic_function(const Builtin& builtin);
    std::optional<Registers> convert_function(const Builtin& builtin);
    std::optional<Registers> relational_function(const Builtin& builtin);
    std::optional<Registers> geometric_function(const Builtin& builtin);
    std::optional<Registers> lanewise_function(const Builtin& builtin);

    const ir::Unit& unit_;
    Program& program_;
    std::unordered_map<ir::Value, Registers> values_, phi_inputs_;
    std::unordered_map<ir::Value, Variable> variables_;
    std::unordered_map<ir::Value, std::uint32_t> arrays_;
    std::map<std::uint64_t, Register> constants_;
    /// A barrier cuts a block in two, so the successors get their numbers only at the end.
    std::unordered_map<ir::BasicBlock, std::uint32_t> block_numbers_;
    std::vector<std::pair<std::size_t, std::array<ir::BasicBlock, 2>>> successors_;
    std::set<std::uint32_t> assigned_; ///< The variables that this block has assigned or checked.
    Position position_;
};

} // namespace bufscope::emulator
