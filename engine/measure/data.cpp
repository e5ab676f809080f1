#include "measure/data.hpp"

#include "backends/host/parallel.hpp"
#include "core/errors.hpp"
#include "inspect/inspect.hpp"
#include "memory/plan.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace bufscope::measure {
namespace {

constexpr std::uint64_t read_back_bytes = 16 << 20;

bool is_on_host(const AnyBuffer& buffer) {
    return detail::Piece(buffer).allocation().in_host_memory();
}

/// Shows `check` all the bytes, in runs that start at multiples of four. They come by the driver's own call, so that
/// a fault in a faster route cannot undo itself.
bool check_bytes(const AnyBuffer& found, const std::function<bool(std::uint64_t, std::span<const std::byte>)>& check) {
    std::atomic<bool> right = true;
    const auto check_part = [&](std::uint64_t offset, std::span<const std::byte> bytes) {
        backend::host::in_parallel((bytes.size() + 3) / 4, 4, [&](std::uint64_t first, std::uint64_t count) {
            if (!check(offset + 4 * first, bytes.subspan(4 * first, std::min(4 * count, bytes.size() - 4 * first)))) {
                right = false;
            }
        });
    };
    if (is_on_host(found)) {
        check_part(0, host_bytes(found));
        return right;
    }
    std::vector<std::byte> block(std::min(found.size_bytes(), read_back_bytes));
    for (std::uint64_t done = 0; done < found.size_bytes() && right; done += block.size()) {
        const std::span part = std::span(block).first(std::min<std::uint64_t>(block.size(), found.size_bytes() - done));
        read_bytes(found.slice_bytes(done, part.size()), part, {.via = Route::driver});
        check_part(done, part);
    }
    return right;
}

} // namespace

bool offers(const Device& device, Kind kind) {
    return device.info().kinds.at(static_cast<std::size_t>(kind)).available;
}

std::uint64_t whole_units(std::uint64_t bytes, std::uint64_t unit_bytes) {
    if (bytes < unit_bytes) {
        refuse(ErrorCode::bad_value, "this needs a size of at least {} B", unit_bytes);
    }
    return bytes - bytes % unit_bytes;
}

void make_noise(const AnyBuffer& buffer, Scalar scalar, std::uint64_t seed) {
    const std::uint64_t tail = buffer.size_bytes() % Type{scalar}.bytes();
    if (tail != buffer.size_bytes()) {
        generate(buffer.view({scalar}), Data::random, seed);
    }
    if (tail != 0) {
        generate(buffer.slice_bytes(buffer.size_bytes() - tail, tail), Data::random, ~seed);
    }
}

void poison(const AnyBuffer& buffer) {
    fill_bytes(buffer, std::as_bytes(std::span(&poison_word, 1)).first(1));
}

const AnyBuffer& LazyBuffer::operator*() {
    if (!buffer_) {
        const AnyBuffer made({}, {bytes_}, placement_);
        noise_ ? make_noise(made, *noise_, seed_) : poison(made);
        buffer_ = made;
    }
    return *buffer_;
}

const AnyBuffer& LazyBuffer::poisoned() {
    if (buffer_ || noise_) {
        poison(**this);
    }
    return **this;
}

std::span<std::byte> host_bytes(const AnyBuffer& buffer) {
    return {detail::Piece(buffer).host(), buffer.size_bytes()};
}

bool same_bytes(const AnyBuffer& found, const AnyBuffer& expected) {
    if (!is_on_host(expected) && expected.device().info().gpu) {
        return inspect::compare(found, expected).differing == 0;
    }
    if (!is_on_host(expected)) {
        // With no bus to cross, this takes less time than building a kernel.
        const Mapping mapping(expected, MapMode::read);
        return same_bytes(found, mapping.buffer());
    }
    return check_bytes(found, [wanted = host_bytes(expected)](std::uint64_t offset, std::span<const std::byte> bytes) {
        return std::memcmp(bytes.data(), &wanted[offset], bytes.size()) == 0;
    });
}

bool repeats_pattern(const AnyBuffer& found, std::span<const std::byte> pattern) {
    std::vector<std::byte> start(pattern.size());
    read_bytes(found, start);
    const std::uint64_t rest = found.size_bytes() - pattern.size();
    return std::ranges::equal(start, pattern) &&
           (rest == 0 || same_bytes(found.slice_bytes(pattern.size(), rest), found.slice_bytes(0, rest)));
}

bool check_words(const AnyBuffer& found,
                 const std::function<bool(std::uint64_t, std::span<const std::uint32_t>)>& check) {
    return check_bytes(found, [&](std::uint64_t offset, std::span<const std::byte> bytes) {
        return check(offset / 4, {reinterpret_cast<const std::uint32_t*>(bytes.data()), bytes.size() / 4});
    });
}

Event launch_probes(const std::vector<ProbeCall>& calls, const How& how) {
    detail::Operation operation{"measuring"};
    operation.device = &detail::Piece(calls.front().target).engine();
    std::vector<backend::Task> tasks;
    for (const ProbeCall& call : calls) {
        const detail::Piece target = call.target;
        if (const std::optional<Error> obstacle = detail::kernel_obstacle(nullptr, target)) {
            throw Error(*obstacle);
        }
        operation.operands.push_back({target, Touch::Access::written});
        for (const AnyBuffer& source : call.sources) {
            operation.operands.push_back({source});
        }
        const auto place = [&](std::size_t index) {
            return (index < call.sources.size() ? detail::Piece(call.sources[index]) : target).root_place();
        };
        tasks.emplace_back(backend::ProbeTask{call.probe, target.root_place(), place(0), place(1), call.count,
                                              call.step, !operation.device->info().gpu});
        operation.plan = detail::plan_task(*operation.device, tasks.back(), how);
    }
    operation.plan.run = [tasks = std::move(tasks)](backend::Queue& queue) {
        for (const backend::Task& task : tasks) {
            queue.run(task);
        }
    };
    return detail::submit(std::move(operation), how);
}

Event churn(const AnyBuffer& buffer, std::uint64_t steps, const How& how) {
    return launch_probes({{Probe::churn, buffer, {}, buffer.size_bytes() / 4, steps}}, how);
}

ChurnResult::ChurnResult(std::uint64_t steps) {
    for (std::uint64_t i = 0; i < steps; ++i) {
        factor_ *= backend::churn_factor;
        term_ = term_ * backend::churn_factor + 1;
    }
}

} // namespace bufscope::measure
