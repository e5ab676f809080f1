// write, read and copy.
#include "core/amount.hpp"
#include "core/errors.hpp"
#include "memory/allocate.hpp"
#include "memory/route_notes.hpp"
#include "memory/shortcut.hpp"

#include <algorithm>

namespace bufscope {
namespace detail {
namespace {

/// The start of the target, as long as the source needs it.
Piece fitted_target(const Piece& source, const Piece& target, bool as_bytes, std::string_view operation) {
    const Type type = target.type();
    const std::uint64_t bytes = as_bytes ? source.bytes : source.bytes / source.type().lane_bytes() * type.lane_bytes();
    if (bytes > target.bytes) {
        refuse(ErrorCode::out_of_range, "{} needs room for {} elements, but the target has {}", operation,
               divide_up(bytes, type.bytes()), target.bytes / type.bytes());
    }
    if (!as_bytes && bytes % type.bytes() != 0) {
        refuse(ErrorCode::misaligned, "{} values do not make whole {} elements", bytes / type.lane_bytes(),
               type.name());
    }
    return target.part(0, bytes);
}

void add_transfer(Operation& operation, const Piece& source, const Piece& whole_target, bool as_bytes, const How& how) {
    if (how.width_bytes != 4 && how.width_bytes != 8 && how.width_bytes != 16) {
        refuse(ErrorCode::bad_value, "a kernel copy's width is 4, 8 or 16 bytes, not {}", how.width_bytes);
    }
    if (how.items != 1 && how.items != 2 && how.items != 4) {
        refuse(ErrorCode::bad_value, "a kernel copy makes 1, 2 or 4 accesses an item, not {}", how.items);
    }
    const Piece target = fitted_target(source, whole_target, as_bytes, operation.name);
    operation.operands.push_back({source, Touch::Access::read});
    operation.operands.push_back({target, Touch::Access::written});
    operation.bytes += target.bytes;
}

void check_overlaps(const Operation& operation) {
    const std::vector<Operand>& operands = operation.operands;
    for (auto a = operands.begin(); a != operands.end(); ++a) {
        for (auto b = std::next(a); b != operands.end(); ++b) {
            if ((a->writes() || b->writes()) && overlaps(a->piece, b->piece)) {
                const auto start = [](const Piece& piece) {
                    return piece.strips().front().offset_bytes - piece.allocation().front_guard_bytes;
                };
                refuse(ErrorCode::overlap,
                       "the {} B from byte {} and the {} B from byte {} overlap: {} through another buffer",
                       a->piece.bytes, start(a->piece), b->piece.bytes, start(b->piece), operation.name);
            }
        }
    }
}

Plan plan_pair(const Operation& operation, std::size_t pair, bool as_bytes, const How& how) {
    const Piece& source = operation.operands[2 * pair].piece;
    const Piece& target = operation.operands[2 * pair + 1].piece;
    return source.bytes == 0 ? plan_nothing() : plan_copy(source, target, as_bytes, how);
}

/// Plans on one engine share its queue; others each run to their end.
Plan in_sequence(std::vector<Plan> plans) {
    const auto moving = std::ranges::find_if(plans, [](const Plan& plan) { return !plan.main_call.empty(); });
    const Plan& first = moving != plans.end() ? *moving : plans[0];
    Plan all{first.engine, first.route, first.main_call};
    for (std::size_t i = 0; i < plans.size(); ++i) {
        all.engine = plans[i].engine == all.engine ? all.engine : &host_state();
        if (&plans[i] != &first && plans[i].main_call.empty()) {
            continue;
        }
        all.notes.insert(all.notes.end(), plans[i].notes.begin(), plans[i].notes.end());
        if (plans[i].route != all.route) {
            all.notes.push_back(fmt::format("{}{} route", detail::route_note::own_route(i), to_string(plans[i].route)));
        }
    }
    all.run = [engine = all.engine, plans = std::move(plans)](backend::Queue& queue) {
        for (const Plan& plan : plans) {
            plan.engine == engine ? plan.run(queue) : plan.run_now();
        }
    };
    return all;
}

Event run_transfers(Operation operation, bool as_bytes, const How& how) {
    check_overlaps(operation);
    if (operation.operands.size() == 2) {
        operation.plan = plan_pair(operation, 0, as_bytes, how);
    } else {
        std::vector<Plan> plans;
        plans.reserve(operation.operands.size() / 2);
        for (std::size_t pair = 0; pair < operation.operands.size() / 2; ++pair) {
            plans.push_back(plan_pair(operation, pair, as_bytes, how));
        }
        operation.plan = in_sequence(std::move(plans));
    }
    const Allocation& source = operation.operands[0].piece.allocation();
    const Allocation& target = operation.operands[1].piece.allocation();
    operation.device =
        target.device->is_host || (target.in_host_memory() && !source.in_host_memory()) ? source.device : target.device;
    return submit(std::move(operation), how);
}

Event host_transfer(const Piece& device_side, const Piece& host_side, bool writing, const How& how) {
    Operation operation{writing ? "write" : "read"};
    check_host_access(device_side, writing, operation.name);
    check_host_side(host_side, device_side.type(), writing ? "from=" : "into=");
    const bool as_bytes = device_side.type().scalar != host_side.type().scalar;
    operation.operands.reserve(2);
    add_transfer(operation, writing ? host_side : device_side, writing ? device_side : host_side, as_bytes, how);
    return run_transfers(std::move(operation), as_bytes, how);
}

AnyBuffer host_elements(std::span<const std::byte> bytes, Type type) {
    Amount{bytes.size(), true}.elements(type);
    return borrow_host(bytes, type);
}

} // namespace

Plan plan_nothing() {
    return {&host_state(), Route::driver, "", [](backend::Queue&) {}, {"the range is empty, so no call was made"}};
}

} // namespace detail

Event write_bytes(const AnyBuffer& target, std::span<const std::byte> source, const How& how) {
    if (const detail::Shortcut shortcut{target, source.size(), true, how}; shortcut.open && shortcut.host_may_use()) {
        return shortcut.run(shortcut.driver().transfer_call(*shortcut.place.memory, true),
                            [&](backend::Queue& queue) { queue.write(shortcut.place, source.data(), source.size()); });
    }
    return write(target, detail::host_elements(source, target.type()), how);
}

Event read_bytes(const AnyBuffer& source, std::span<std::byte> target, const How& how) {
    if (const detail::Shortcut shortcut{source, target.size(), false, how}; shortcut.open && shortcut.host_may_use()) {
        return shortcut.run(shortcut.driver().transfer_call(*shortcut.place.memory, false),
                            [&](backend::Queue& queue) { queue.read(shortcut.place, target.data(), target.size()); });
    }
    const AnyBuffer host = detail::host_elements(target, source.type());
    return read(source.slice(0, host.size()), host, how);
}

Event write(const AnyBuffer& target, const AnyBuffer& host_source, const How& how) {
    return detail::host_transfer(target, host_source, true, how);
}

Event read(const AnyBuffer& source, const AnyBuffer& host_target, const How& how) {
    return detail::host_transfer(source, host_target, false, how);
}

Copied copy(const AnyBuffer& source, const AnyBuffer& target, const How& how) {
    const CopyPair pair{source, target};
    return copy({&pair, 1}, how);
}

Copied copy(std::span<const CopyPair> pairs, const How& how) {
    constexpr std::size_t max_pairs = 4096; // Every pair is tested against every other.
    if (pairs.empty() || pairs.size() > max_pairs) {
        refuse(pairs.empty() ? ErrorCode::bad_value : ErrorCode::too_large,
               "a copy takes 1 to {} pairs of ranges, not {}", max_pairs, pairs.size());
    }
    detail::Operation operation{"copy"};
    operation.operands.reserve(2 * pairs.size());
    for (const CopyPair& pair : pairs) {
        detail::add_transfer(operation, pair.source, pair.target, how.as_bytes, how);
    }
    const std::uint64_t end = divide_up(operation.operands.back().piece.bytes, pairs.back().target.type().bytes());
    return {detail::run_transfers(std::move(operation), how.as_bytes, how), end};
}

} // namespace bufscope
