// fill and generate.
#include "backends/backends.hpp"
#include "backends/builtin.hpp"
#include "backends/host/loops.hpp"
#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/trace.hpp"
#include "core/values.hpp"
#include "memory/fast_path.hpp"
#include "memory/images.hpp"

#include <algorithm>
#include <numeric>

namespace bufscope {
namespace detail {
namespace {

using Bytes = std::vector<std::byte>;

/// Drivers take few pattern sizes, but many patterns are a shorter one repeated: an i64 of -1 is one byte.
void shorten(Bytes& pattern) {
    for (const std::size_t period : {1, 2, 4, 8, 16}) {
        if (period < pattern.size() && pattern.size() % period == 0 &&
            std::equal(pattern.data() + period, pattern.data() + pattern.size(), pattern.data())) {
            pattern.resize(period);
        }
    }
}

Bytes repeated(const Bytes& pattern, std::uint64_t bytes) {
    Bytes data(bytes);
    backend::host::fill_pattern(data.data(), bytes, pattern);
    return data;
}

/// Writes the start of the range, and lets a kernel repeat it. A long range repeats in aligned 16-byte units.
Plan fill_by_repeating(const Piece& target, const Bytes& pattern, const How& how) {
    const backend::Place start = target.root_place();
    const std::uint64_t wide_period = std::lcm<std::uint64_t>(pattern.size(), 16);
    const bool wide = target.bytes >= 2 * wide_period + 32;
    const std::uint64_t head = wide ? bytes_to_alignment(start, 16) : 0;
    const std::uint64_t period = wide ? wide_period : pattern.size();
    const std::uint64_t tail = wide ? (target.bytes - head) % 16 : 0;
    Plan plan =
        plan_task(target.engine(), backend::RepeatTask{start + head, period, target.bytes - head - period - tail}, how,
                  nullptr, &target);
    plan.hops.insert(plan.hops.begin(), plan.hops.empty() ? 0 : 1,
                     {{HopPoint::Sort::command},
                      point_of(target),
                      std::string(target.engine().driver->transfer_call(*target.allocation().memory, true))});
    plan.run = [=, repeat = std::move(plan.run), seed = repeated(pattern, head + period + 16),
                bytes = target.bytes](backend::Queue& queue) {
        queue.write(start, seed.data(), head + period);
        if (tail != 0) {
            queue.write(start + (bytes - tail), seed.data() + head + (bytes - tail - head) % period, tail);
        }
        repeat(queue);
    };
    return plan;
}

Plan fill_by_kernel(const Piece& target, const Bytes& pattern, const How& how) {
    if (pattern.size() > backend::FillTask::max_pattern_bytes) {
        return fill_by_repeating(target, pattern, how);
    }
    return plan_task(target.engine(), backend::FillTask{target.root_place(), target.bytes, pattern}, how, nullptr,
                     &target);
}

bool kernel_beats_driver(const Piece& target) {
    return target.bytes >= min_tuned_bytes && target.engine().driver->slow_fill && !kernel_obstacle(&target, target);
}

Plan fill_by_staging(const Piece& target, const Bytes& pattern) {
    const auto run = [target, pattern](backend::Queue&) {
        const Bytes block = repeated(pattern, std::min(target.bytes, round_up(staging_bytes, pattern.size())));
        for (std::uint64_t done = 0; done < target.bytes; done += block.size()) {
            checkpoint(done, target.bytes);
            const InnerSteps inner;
            store(target.part(done, std::min<std::uint64_t>(block.size(), target.bytes - done)), block.data());
        }
    };
    return {&host_state(), Route::staged, target.engine().driver->transfer_call(*target.allocation().memory, true), run,
            HopList({HopPoint::Sort::staging}).stage(target, point_of(target), true)};
}

void run_staged_generate(const Piece& target, const backend::GenerateTask& whole) {
    const std::uint64_t lane = target.type().lane_bytes();
    Bytes block(std::min(target.bytes, staging_bytes));
    const std::shared_ptr<backend::Memory> memory = backend::host::borrow(block.data(), block.size());
    for (std::uint64_t done = 0; done < target.bytes; done += block.size()) {
        checkpoint(done, target.bytes);
        const InnerSteps inner;
        backend::GenerateTask task = whole;
        task.target = {memory.get()};
        task.lanes = std::min<std::uint64_t>(block.size(), target.bytes - done) / lane;
        task.first += done / lane * task.step;
        backend::host::run_task(task);
        if (target.allocation().swapped) {
            swap_lanes(block, lane);
        }
        store(target.part(done, task.lanes * lane), block.data());
    }
}

Plan plan_generate(const Piece& target, backend::GenerateTask task, const How& how) {
    const std::uint64_t lane = target.type().lane_bytes();
    if (!target.linear()) {
        return plan_packed({}, 1, target, lane, how,
                           [task](const Piece&, const Piece& to, std::uint64_t first, const How& step) {
                               backend::GenerateTask part = task;
                               part.first += first * task.step;
                               return plan_generate(to, part, step);
                           });
    }
    if (how.via == Route::driver) {
        refuse(ErrorCode::unsupported, "no driver call generates data: use via=kernel or via=staged");
    }
    task.target = target.root_place();
    task.lanes = target.bytes / lane;
    const std::optional<Error> obstacle = kernel_obstacle(nullptr, target);
    if (obstacle && how.via == Route::kernel) {
        throw Error(*obstacle);
    }
    if (!obstacle && how.via != Route::staged) {
        return plan_task(target.engine(), task, how, nullptr, &target);
    }
    return {&host_state(), Route::staged, target.engine().driver->transfer_call(*target.allocation().memory, true),
            [target, task](backend::Queue&) { run_staged_generate(target, task); },
            HopList({HopPoint::Sort::staging}).stage(target, point_of(target), true)};
}

Event submit_writing(const char* name, const Piece& target, Plan plan, const How& how) {
    return submit({name, target.bytes, {{target, Touch::Access::written}}, std::move(plan), target.allocation().device},
                  how);
}

} // namespace

Plan plan_fill(const Piece& range, Bytes pattern, const How& how) {
    // The order does not matter if all elements get the same bytes.
    const Piece target = range.type().bytes() % pattern.size() == 0 ? range.in_address_order() : range;
    if (target.in_image() && (how.via == Route::automatic || how.via == Route::driver)) {
        if (std::optional<Plan> plan = plan_pixel_fill(target, pattern)) {
            return std::move(*plan);
        }
    }
    if (!target.linear()) {
        const std::uint64_t unit = std::lcm(pattern.size(), target.type().lane_bytes());
        return plan_packed({}, 1, target, unit, how,
                           [pattern](const Piece&, const Piece& to, std::uint64_t, const How& step) {
                               return plan_fill(to, pattern, step);
                           });
    }
    DeviceState& engine = target.engine();
    const std::string_view call = engine.driver->fill_call(target.place(), target.bytes, pattern.size());
    if (!call.empty() && (how.via == Route::driver || (how.via == Route::automatic && !kernel_beats_driver(target)))) {
        return {&engine, Route::driver, call,
                [place = target.place(), bytes = target.bytes, pattern = std::move(pattern)](backend::Queue& queue) {
                    queue.fill(place, bytes, pattern);
                },
                HopList({HopPoint::Sort::command}).go(point_of(target), call)};
    }
    if (how.via == Route::driver) {
        refuse(ErrorCode::unsupported,
               "the driver of {} cannot fill {} B from byte {} with a pattern of {} B: use via=auto", engine.info().id,
               target.bytes, target.place().offset_bytes, pattern.size());
    }
    const std::optional<Error> obstacle = kernel_obstacle(&target, target);
    if (obstacle && how.via == Route::kernel) {
        throw Error(*obstacle);
    }
    return obstacle || how.via == Route::staged ? fill_by_staging(target, pattern)
                                                : fill_by_kernel(target, pattern, how);
}

} // namespace detail

Event fill_bytes(const AnyBuffer& target, std::span<const std::byte> pattern, const How& how) {
    const detail::Piece piece = target;
    check_fill_pattern(pattern.size(), piece.bytes, piece.type());
    if (const detail::FastPath fast_path{target, piece.bytes, true, how}; fast_path.open && pattern.size() <= 4) {
        if (const std::string_view call = fast_path.driver().fill_call(fast_path.place, piece.bytes, pattern.size());
            !call.empty()) {
            return fast_path.run(call,
                                 [&](backend::Queue& queue) { queue.fill(fast_path.place, piece.bytes, pattern); });
        }
    }
    detail::Bytes bytes(pattern.begin(), pattern.end());
    if (piece.allocation().swapped) {
        swap_lanes(bytes, piece.type().lane_bytes());
    }
    detail::shorten(bytes);
    return detail::submit_writing(
        "fill", piece, piece.bytes == 0 ? detail::plan_nothing() : detail::plan_fill(piece, std::move(bytes), how),
        how);
}

Event generate(const AnyBuffer& target, Data data, std::uint64_t seed, const How& how) {
    const detail::Piece piece = target;
    backend::GenerateTask task{.scalar = piece.type().scalar, .random = data == Data::random, .seed = seed};
    if (data == Data::address) {
        // Neither guards nor padding count, since their sizes differ from device to device.
        const detail::Region& region = *piece.region;
        task.first = region.layout.offset_bytes - region.allocation->front_guard_bytes - region.skipped_bytes +
                     region.first * piece.type().bytes();
        task.step = piece.type().lane_bytes();
    }
    return detail::submit_writing(
        "generate", piece, piece.bytes == 0 ? detail::plan_nothing() : detail::plan_generate(piece, task, how), how);
}

} // namespace bufscope
