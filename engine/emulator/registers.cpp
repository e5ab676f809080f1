// Unoptimised code copies a variable before each use and after each change. Most of those copies can go.
#include "emulator/arithmetic.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace bufscope::emulator {
namespace {

struct RegisterUse {
    std::size_t block = 0;     ///< The last that mentions it.
    std::size_t last_step = 0; ///< There.
    unsigned writes = 0;
    bool is_temporary = true; ///< It is written once, and then read only in the same block.
};

std::vector<RegisterUse> survey(const Program& program) {
    std::vector<RegisterUse> uses(program.registers);
    for (std::size_t block = 0; block < program.blocks.size(); ++block) {
        const std::vector<Step>& all = program.blocks[block].steps;
        for (std::size_t i = 0; i < all.size(); ++i) {
            for (const Register read : all[i].in) {
                RegisterUse& use = uses[read];
                use = {block, i, use.writes, use.is_temporary && use.writes == 1 && use.block == block};
            }
            for (const Register written : all[i].out) {
                RegisterUse& use = uses[written];
                use = {block, i, use.writes + 1, use.is_temporary && use.writes == 0};
            }
        }
    }
    for (RegisterUse& use : uses) {
        use.is_temporary = use.is_temporary && use.writes == 1;
    }
    uses[0].is_temporary = false;
    return uses;
}

void drop_copies(std::vector<Step>& all, std::vector<RegisterUse>& uses, std::vector<Register>& stand_in) {
    constexpr std::size_t farthest = 256; // It keeps the search linear.
    std::vector<Step> kept;
    for (std::size_t i = 0; i < all.size(); ++i) {
        Step step = all[i];
        for (Register& read : step.in) {
            read = stand_in[read] != 0 ? stand_in[read] : read;
        }
        const Register source = step.in[0], target = step.out[0];
        const std::size_t last = uses[target].last_step;
        const auto changes_source = [&](const Step& later) { return std::ranges::count(later.out, source) != 0; };
        const bool is_copy = step.run == steps::copy && source != 0;
        if (is_copy && uses[target].is_temporary && last - i < farthest &&
            std::ranges::none_of(std::span(all).subspan(i, last - i), changes_source)) {
            stand_in[target] = source;
            uses[source].last_step = std::max(uses[source].last_step, last);
        } else if (is_copy && uses[source].is_temporary && uses[source].last_step == i && !kept.empty() &&
                   kept.back().out[0] == source) {
            kept.back().out[0] = target;
        } else {
            kept.push_back(step);
        }
    }
    all = std::move(kept);
}

} // namespace

void pack_registers(Program& program) {
    std::vector<RegisterUse> uses = survey(program);
    std::vector<Register> stand_in(program.registers);
    for (Block& block : program.blocks) {
        drop_copies(block.steps, uses, stand_in);
    }
    uses = survey(program);

    Register count = 1 + place_registers;
    std::vector<Register> numbers(program.registers), spare;
    const auto renumber = [&](Register& old) {
        if (old > place_registers && numbers[old] == 0 && uses[old].is_temporary && !spare.empty()) {
            numbers[old] = spare.back();
            spare.pop_back();
        } else if (numbers[old] == 0) {
            numbers[old] = old > place_registers ? count++ : old;
        }
        old = numbers[old];
    };
    for (Block& block : program.blocks) {
        for (std::size_t i = 0; i < block.steps.size(); ++i) {
            const Step old = block.steps[i];
            std::ranges::for_each(block.steps[i].in, renumber);
            std::ranges::for_each(block.steps[i].out, renumber);
            for (const Register used : {old.in[0], old.in[1], old.in[2], old.out[0], old.out[1]}) {
                if (uses[used].last_step == i && std::exchange(uses[used].is_temporary, false)) {
                    spare.push_back(numbers[used]);
                }
            }
        }
    }
    for (auto& constant : program.constants) {
        renumber(constant.first);
    }
    for (Program::Input& input : program.inputs) {
        for (Program::Input::Field& field : input.fields) {
            renumber(field.target);
        }
    }
    program.registers = count;
}

} // namespace bufscope::emulator
