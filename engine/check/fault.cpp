#include "check/fault.hpp"

#include "check/words.hpp"
#include "core/text.hpp"

namespace bufscope::check {
namespace {

/// The step that made the event which an `expect-event` is about.
std::size_t maker_of(const Case& asked, std::size_t question) {
    for (std::size_t i = question; i-- > 0;) {
        if (asked.steps[i].op.event == asked.steps[question].op.as<op::ExpectEvent>()->event) {
            return i;
        }
    }
    return question;
}

void name_wrong_answer(Fault& fault, const Case& asked, const Deviation& deviation) {
    const Step& step = asked.steps[deviation.step];
    const std::string choice = word_for(step.op.command, Role::choice);
    const auto says = [&](std::string_view words) { return deviation.message.find(words) != std::string::npos; };
    if (step.rule == &rules::waits && says(" is done")) {
        fault.culprit = maker_of(asked, deviation.step);
        const Step& early = asked.steps[fault.culprit];
        const bool listed = !early.op.after.empty();
        fault.key = "order " + early.call;
        fault.summary = fmt::format("{} ignores {}", early.call, listed ? "its wait list" : "the order of its queue");
        fault.diagnosis =
            fmt::format("{} was complete while the gate that holds it was still closed, so {} was ignored",
                        quote(to_text(early.op.command)), listed ? "its wait list" : "its queue's order");
    } else if (step.op.is<op::ExpectEvent>()) {
        fault.summary = fmt::format("{} does not report an event as {} when it must be", step.call, choice);
    } else if (step.op.is<op::ExpectTimes>()) {
        fault.summary = fmt::format("{} gives time stamps that {}", step.call,
                                    says("by their stamps") ? "do not advance from one command to the next"
                                    : says("the work took") ? "span more time than has passed"
                                                            : "are out of order within one command");
    } else if (step.op.is<op::ExpectInfo>()) {
        fault.summary = fmt::format("{} gives the wrong {}", step.call, choice);
    } else {
        fault.summary = fmt::format("{} succeeds without a result", step.call);
    }
    fault.key = fault.key.empty() ? fault.summary : fault.key;
}

} // namespace

Fault identify(const Case& asked, const Deviation& deviation, const std::set<std::string>& distrusted) {
    using Sort = Finding::Kind;
    if (!deviation.bytes.empty()) {
        return diagnose(asked, deviation, distrusted);
    }
    const Step& step = asked.steps[deviation.step];
    Fault fault{.culprit = deviation.step, .area = step.area(), .rule = step.rule};
    const std::string& call = deviation.call.empty() ? step.call : deviation.call;
    const std::string_view loss = deviation.kind == Sort::crash ? "crashes" : "hangs";
    if (step.traits.contains("beyond 2 GiB")) {
        fault.area = Area::limits;
    }
    if (step.forbidden()) {
        // Whether a call that was let through then crashes is mostly chance.
        const bool refused = !deviation.lost() && !deviation.status.empty() && call == step.call;
        const bool any_call = step.rule == &rules::sibling_overlap || step.rule == &rules::wraps;
        fault.key = fmt::format("{} {} {}", step.rule->id, any_call ? "" : area_name(step.family),
                                refused ? deviation.status : "");
        if (deviation.lost() && !step.rule->harmful) { // What it crashes on is then likely to be something else.
            fault.key = fmt::format("{} {}", call, loss);
        }
        fault.summary = deviation.lost() ? fmt::format("{} {} on {}", step.call, loss, step.rule->subject)
                        : refused ? fmt::format("{} gives {} for {}", step.call, deviation.status, step.rule->subject)
                                  : fmt::format("{} accepts {}", step.call, step.rule->subject);
    } else if (deviation.lost()) {
        const bool gated = step.traits.contains("closed gate");
        const bool may_block = call == step.api->flush || step.api->may_block_behind_gate;
        fault.rule = !gated || deviation.kind == Sort::crash ? &rules::legal
                     : may_block                             ? &rules::held_flush
                                                             : &rules::held_work;
        fault.area = gated ? Area::events : fault.area;
        fault.key = fmt::format("{} {}", call, loss);
        fault.summary =
            fmt::format("{} {}", fault.key, gated ? "while a user event holds a command" : "on a legal call");
    } else if (deviation.kind == Sort::wrong_status) {
        const bool own = call == step.call;
        if (step.family == Area::rect && step.on_driver && step.api->forbids(rules::overlap) &&
            deviation.status == step.api->refusals.at(&rules::overlap).text) {
            fault.rule = &rules::interleaved;
        }
        fault.key = fmt::format("{} {} {}", own ? "refuses" : "dies", area_name(step.family), deviation.status);
        fault.summary = own ? fmt::format("{} refuses {} with {}", call, fault.rule->subject, deviation.status)
                            : fmt::format("after a legal {}, {} gives {}", step.call, call, deviation.status);
    } else if (deviation.kind == Sort::wrong_answer) {
        name_wrong_answer(fault, asked, deviation);
    } else {
        fault.key = fault.summary = "the bytes are not those that must be there";
    }
    return fault;
}

void probe_bit(BlockingClient& worker, Fault& fault) {
    const std::uint64_t at = *fault.bad_byte;
    const int bit = *fault.bad_bit;
    std::set<int> seen;
    worker.run(*parse_command(fmt::format("unchecked alloc probe u8 {}", at + 1)), true);
    for (const int value : {0x55, 0x55, 0xaa, 0xaa}) {
        worker.run(*parse_command(fmt::format("unchecked write probe[{}:] {}", at, value)), true);
        const Result result = worker.run(*parse_command(fmt::format("unchecked read probe[{}:+1]", at)), true);
        if (!result.values) {
            worker.drop();
            return;
        }
        seen.insert(std::to_integer<int>(result.values->bytes.at(0)) >> bit & 1);
    }
    worker.run(Command{"free", {"probe"}}, true);
    const bool stuck = seen.size() == 1;
    fault.summary = stuck ? "a bit of the memory is stuck" : "a bit of the memory is flipped";
    fault.diagnosis =
        stuck
            ? fmt::format("one bit is stuck: bit {} of byte {} reads as {} whatever is written", bit, at, *seen.begin())
            : fmt::format("one bit is flipped: bit {} of byte {}. It can hold either value, so it is not stuck", bit,
                          at);
}

} // namespace bufscope::check
