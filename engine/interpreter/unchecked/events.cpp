// Unchecked commands for queues, gates and waiting, and those that ask about events.
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/trace.hpp"
#include "interpreter/unchecked/handlers.hpp"

#include <thread>

namespace bufscope {
namespace {

constexpr std::chrono::milliseconds watch_time(30);
constexpr std::uint64_t max_pause_ms = 10000;

bool unchecked_queue(Call& call) {
    const Device device = call.target_device();
    if (device == Device::host()) {
        return false;
    }
    call.names.queues.require_unused(call.argument(0));
    call.result.summary = "on " + device.id();
    if (!call.dry_run) {
        UncheckedWork& work = unchecked_work(call.names);
        const Order order = call.option_is("order", "out") ? Order::out : Order::in;
        auto native = work.driver(detail::Inside::of(device)).make_queue(order, !call.option_is("timed", "no"));
        const Queue twin(device, order);
        work.add_queue(call.argument(0), twin, std::move(native));
        call.names.queues.put(call.argument(0), twin);
    }
    return true;
}

bool unchecked_gate(Call& call) {
    detail::DeviceState& device = detail::Inside::of(call.device("default"));
    const std::string& name = call.argument(0);
    const std::optional<NamedEvent> old = call.names.events.find(name);
    if (device.is_host || (old && !old->event.done())) {
        return false;
    }
    if (!call.dry_run) {
        const std::shared_ptr<UncheckedEvent> gate = unchecked_work(call.names).add_gate(device, name);
        call.names.events.put(name, {gate->stand_in, gate->stand_in, gate});
    }
    return true;
}

bool unchecked_open(Call& call) {
    const NamedEvent named = call.names.events.at(call.argument(0));
    if (!named.unchecked || !named.gate) {
        return false;
    }
    if (!call.dry_run) {
        named.unchecked->native->open(call.option_is("as", "failed"));
        named.gate->open();
    }
    return true;
}

std::shared_ptr<UncheckedEvent> driver_event(const Call& call, const std::string& name) {
    std::shared_ptr<UncheckedEvent> event = call.names.events.at(name).unchecked;
    if (!event) {
        refuse(ErrorCode::unsupported, "{} is no driver's event: only unchecked work on a device has one", name);
    }
    return event;
}

bool unchecked_wait(Call& call) {
    const auto is_unchecked = [&](const std::string& name) { return call.names.events.at(name).unchecked != nullptr; };
    if (call.command.arguments.empty() || !std::ranges::all_of(call.command.arguments, is_unchecked)) {
        return false;
    }
    for (std::size_t i = 0; i < call.command.arguments.size() && !call.dry_run; ++i) {
        unchecked_work(call.names).wait(*driver_event(call, call.argument(i)));
    }
    return true;
}

bool unchecked_marker(Call& call) {
    const std::optional<std::string> queue = call.command.option("queue");
    const Device device = queue ? call.names.queues.at(*queue).device() : call.device("default");
    unchecked_work(call.names).issue(call, {&detail::Inside::of(device), direct::Marker{call.command.op == "barrier"}});
    call.result.summary.clear();
    return true;
}

bool pause_host(Call& call) {
    const std::uint64_t milliseconds = parse_count(call.argument(0));
    if (milliseconds > max_pause_ms) {
        refuse(ErrorCode::too_large, "a pause lasts at most {} ms", max_pause_ms);
    }
    constexpr std::uint64_t step = 50;
    for (std::uint64_t done = 0; done < milliseconds && !call.dry_run; done += step) {
        checkpoint(done, milliseconds);
        std::this_thread::sleep_for(std::chrono::milliseconds(std::min(step, milliseconds - done)));
    }
    return true;
}

bool expect_event(Call& call) {
    const std::shared_ptr<UncheckedEvent> event = driver_event(call, call.argument(0));
    const std::string& wanted = call.argument(1);
    if (call.dry_run) {
        return true;
    }
    if (wanted == "pending") {
        event->native->flush();
        std::this_thread::sleep_for(watch_time);
    }
    constexpr std::array states{"done", "pending", "failed"};
    if (const char* found = states.at(static_cast<std::size_t>(event->native->state())); found != wanted) {
        refuse(ErrorCode::mismatch, "the event {} is {}, not {}", call.argument(0), found, wanted);
    }
    call.result.summary = "as expected";
    return true;
}

/// Stamps are subtracted as signed numbers, since they may be out of order.
std::int64_t stamp_gap(std::optional<std::int64_t> from, std::optional<std::int64_t> to) {
    return from && to ? static_cast<std::int64_t>(static_cast<std::uint64_t>(*to) - static_cast<std::uint64_t>(*from))
                      : 0;
}

void expect_stamps_in_order(const std::string& name, const Stamps& stamps) {
    const std::array<std::pair<const char*, std::optional<std::int64_t>>, 4> steps{{{"queued", stamps.queued},
                                                                                    {"submitted", stamps.submitted},
                                                                                    {"started", stamps.started},
                                                                                    {"ended", stamps.ended}}};
    for (std::size_t i = 1; i < steps.size(); ++i) {
        if (const std::int64_t gap = stamp_gap(steps[i - 1].second, steps[i].second); gap < 0) {
            refuse(ErrorCode::mismatch, "by its stamps, {} {}{} {:.0f} ns before it {}{}", name, i == 1 ? "was " : "",
                   steps[i].first, -static_cast<double>(gap), i < 3 ? "was " : "", steps[i - 1].first);
        }
    }
}

bool expect_times(Call& call) {
    const std::vector<std::string>& names = call.command.arguments;
    const std::shared_ptr<UncheckedEvent> first = driver_event(call, names.front());
    const double apart_ns = 1e6 * static_cast<double>(parse_count(call.command.option("apart").value_or("0")));
    std::vector<Stamps> all;
    for (const std::string& name : names) {
        const std::shared_ptr<UncheckedEvent> event = driver_event(call, name);
        if (event->device != first->device) {
            refuse(ErrorCode::bad_value, "{} and {} are on different devices, whose clocks do not compare",
                   names.front(), name);
        }
        all.push_back(call.dry_run ? Stamps{} : event->native->stamps(*first->native));
    }
    if (call.dry_run) {
        return true;
    }
    for (std::size_t i = 0; i < all.size(); ++i) {
        expect_stamps_in_order(names[i], all[i]);
        const auto gap = static_cast<double>(i == 0 ? 0 : stamp_gap(all[i - 1].ended, all[i].started));
        if (gap < 0) {
            refuse(ErrorCode::mismatch, "by their stamps, {} started {:.0f} ns before {} ended", names[i], -gap,
                   names[i - 1]);
        }
        if (i != 0 && gap < apart_ns / 2) {
            refuse(ErrorCode::mismatch, "by their stamps, {} started {} after {} ended, but {} passed", names[i],
                   format_duration(gap), names[i - 1], format_duration(apart_ns));
        }
    }
    const auto claimed = static_cast<double>(stamp_gap(all.front().started, all.back().ended));
    const double passed =
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - first->issued).count();
    if (claimed > 1.5 * passed + 1e6) {
        refuse(ErrorCode::mismatch, "by its stamps the work took {}, but only {} have passed on the host",
               format_duration(claimed), format_duration(passed));
    }
    call.result.summary = "as expected";
    return true;
}

} // namespace

UncheckedHandlers unchecked_event_handlers() {
    return {{"queue", unchecked_queue}, {"gate", unchecked_gate},       {"open", unchecked_open},
            {"wait", unchecked_wait},   {"marker", unchecked_marker},   {"barrier", unchecked_marker},
            {"pause", pause_host},      {"expect-event", expect_event}, {"expect-times", expect_times}};
}

} // namespace bufscope
