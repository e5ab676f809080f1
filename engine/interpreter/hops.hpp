// The way that an operation's bytes take, from its operands and the route that was chosen for it.
#pragma once

#include "interpreter/call.hpp"
#include "memory/plan.hpp"

namespace bufscope {

void add_hops(std::vector<Hop>& hops, const Command& command, const detail::Operation& operation, const Report& report);
/// One driver call, between the ranges that it touched.
void add_unchecked_hops(std::vector<Hop>& hops, const Command& command, const Report& report);
/// Adds what only the whole command knows: its file, its mapping, or the memory that its buffer was made from.
void complete_hops(Schedule& schedule, const Call& call);

} // namespace bufscope
