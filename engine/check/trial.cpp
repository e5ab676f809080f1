#include "check/trial.hpp"

#include <algorithm>

namespace bufscope::check {
namespace {

void add_step(Case& asked, Model& model, const Command& command, bool optional = false) {
    if (!asked.skip_reason.empty()) {
        return;
    }
    Step step = model.predict(command);
    if (step.verdict == Step::Verdict::skipped) {
        asked.skip_reason = optional ? "" : step.reason;
        return;
    }
    model.commit(step);
    if (step.made && !step.forbidden() && (command.unchecked || !step.made->root->on_host())) {
        asked.largest_bytes = std::max(asked.largest_bytes, step.made->bytes);
    }
    asked.steps.push_back(std::move(step));
}

Case with_cleanup(Case asked, Model& model) {
    asked.own = asked.steps.size();
    for (const Command& command : model.finishing_commands()) {
        add_step(asked, model, command);
    }
    asked.finished = asked.steps.size();
    for (const Command& command : model.freeing_commands()) {
        add_step(asked, model, command);
    }
    return asked;
}

BlockingClient::Ask ask_for(const Op& op, const Case& asked) {
    const bool slow =
        asked.is_large() || op.is<op::Kernel, op::Launch>() || op.kind || (!op.command.unchecked && !op.is<op::Free>());
    return {&op.command, slow};
}

/// A forbidden call that was let through may have damaged the driver, or made a name that the model does not have.
bool damages_worker(const Step& step, const Deviation& deviation) {
    return step.forbidden() && deviation.status.empty() && (step.rule->harmful || step.op.effects.has(Use::makes));
}

} // namespace

Script Case::commands(std::size_t last) const {
    Script all;
    for (const Step& step : std::span(steps).first(last + 1)) {
        all.push_back(step.op.command);
    }
    return all;
}

Case predict_case(Model model, std::span<const Command> commands) {
    Case asked;
    for (const Command& command : commands) {
        add_step(asked, model, command);
    }
    return with_cleanup(std::move(asked), model);
}

Case predict_case(Model model, const Draft& draft) {
    Case asked{.skip_reason = draft.skip_reason};
    for (const Draft::Line& line : draft.lines) {
        add_step(asked, model, *parse_command(line.text), line.optional);
    }
    return with_cleanup(std::move(asked), model);
}

Trial judge(const Step& step, const Result& result, const BlockingClient& worker) {
    using Sort = Finding::Kind;
    if (result.ok()) {
        if (step.forbidden()) {
            return {Deviation{.kind = Sort::wrong_status}};
        }
        const bool wrong = step.shown && result.values && !step.expected.agrees_with(result.values->bytes);
        return wrong ? Trial{Deviation{.bytes = result.values->bytes}} : Trial{};
    }
    const Failure& failure = *result.error;
    Deviation deviation{.kind = Sort::wrong_status,
                        .status = failure.native.empty() ? std::string(to_string(failure.code)) : failure.native,
                        .message = failure.message,
                        .call = failure.native.empty() ? "" : failure.message.substr(0, failure.message.find(' '))};
    if (failure.code == ErrorCode::crashed || failure.code == ErrorCode::timed_out) {
        deviation.kind = failure.code == ErrorCode::crashed ? Sort::crash : Sort::hang;
        deviation.call = deviation.call.empty() ? worker.lost_call() : deviation.call;
        if (!worker.unfinished_call().empty()) {
            deviation.last_call = std::exchange(deviation.call, worker.unfinished_call());
        }
        return {deviation};
    }
    if (failure.code == ErrorCode::mismatch) {
        deviation.kind = step.forbidden() ? Sort::wrong_status : step.shown ? Sort::wrong_bytes : Sort::wrong_answer;
        deviation.status.clear();
        return {deviation};
    }
    if (std::ranges::count(step.statuses, deviation.status) != 0) {
        return {};
    }
    const ApiRules& api = *step.api;
    // Work that was accepted and then dies is not a shortage, whatever its status says.
    const bool died = deviation.call == api.finish || deviation.call == api.wait;
    const bool shortage =
        failure.native.empty() ? failure.code == ErrorCode::out_of_memory : api.shortages.contains(failure.native);
    const bool by_driver = step.on_driver ? !failure.native.empty() && failure.code == ErrorCode::driver
                                          : step.op.command.unchecked && failure.code != ErrorCode::unsupported;
    if (!by_driver || (shortage && !died)) {
        return by_driver && step.forbidden() ? Trial{} : Trial{.skip_reason = failure.message};
    }
    return {deviation};
}

Trial attempt(BlockingClient& worker, const Case& asked) {
    std::vector<BlockingClient::Ask> asks;
    asks.reserve(asked.steps.size());
    for (const Step& step : asked.steps) {
        asks.push_back(ask_for(step.op, asked));
    }
    const std::vector<Result> results = worker.run(asks);
    Trial first;
    for (std::size_t i = 0; i < results.size(); ++i) {
        Trial trial = judge(asked.steps[i], results[i], worker);
        const bool refused = !results[i].ok() && results[i].error->code != ErrorCode::mismatch;
        // The names in the worker may no longer be the model's.
        if (!trial.skip_reason.empty() ||
            (trial.deviation && (damages_worker(asked.steps[i], *trial.deviation) ||
                                 (refused && (asked.steps[i].made || i >= asked.own ||
                                              trial.deviation->call == asked.steps[i].api->finish))))) {
            worker.drop();
        }
        if (!first.deviation && first.skip_reason.empty()) {
            first = std::move(trial);
            if (first.deviation) {
                first.deviation->step = i;
            }
        }
    }
    return first;
}

bool fails_at(BlockingClient& worker, std::span<const Command> script, std::size_t index, const Case& like) {
    const std::vector<Op> ops(script.begin(), script.end());
    std::vector<BlockingClient::Ask> asks;
    std::ranges::transform(ops, std::back_inserter(asks), [&](const Op& op) { return ask_for(op, like); });
    worker.drop();
    const std::vector<Result> results = worker.run(asks);
    worker.drop();
    return index < results.size() && std::ranges::all_of(std::span(results).first(index), &Result::ok) &&
           !results[index].ok();
}

} // namespace bufscope::check
