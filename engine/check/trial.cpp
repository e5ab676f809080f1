#include "check/trial.hpp"

#include <algorithm>

namespace bufscope::check {
namespace {

void add_step(Case& test_case, Model& model, const Command& command, bool optional = false) {
    if (!test_case.skip_reason.empty()) {
        return;
    }
    Step step = model.predict(command);
    if (step.verdict == Step::Verdict::skipped) {
        test_case.skip_reason = optional ? "" : step.reason;
        return;
    }
    model.commit(step);
    if (step.made && !step.forbidden() && (command.unchecked || !step.made->root->on_host())) {
        test_case.largest_bytes = std::max(test_case.largest_bytes, step.made->bytes);
    }
    test_case.steps.push_back(std::move(step));
}

Case with_cleanup(Case test_case, Model& model) {
    test_case.own = test_case.steps.size();
    for (const Command& command : model.finishing_commands()) {
        add_step(test_case, model, command);
    }
    test_case.finished = test_case.steps.size();
    for (const Command& command : model.freeing_commands()) {
        add_step(test_case, model, command);
    }
    return test_case;
}

/// The driver call that gave the failure its status, or an empty string.
std::string failed_call(const Result& result) {
    const std::string& status = result.error->native;
    const auto call = std::find_if(result.calls.rbegin(), result.calls.rend(), [&](const DriverCall& each) {
        return each.outcome && each.outcome->status == status;
    });
    return status.empty() || call == result.calls.rend() ? "" : call->name;
}

/// A forbidden call that was let through may have damaged the driver, or made a name that the model does not have.
/// Wrong pixels may come of a call that wrote outside its image.
bool damages_worker(const Step& step, const Deviation& deviation) {
    if (!deviation.bytes.empty() && step.shown->buffer->root->image) {
        return true;
    }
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
    Case test_case;
    for (const Command& command : commands) {
        add_step(test_case, model, command);
    }
    return with_cleanup(std::move(test_case), model);
}

Case predict_case(Model model, const Draft& draft) {
    Case test_case{.skip_reason = draft.skip_reason};
    for (const Draft::Line& line : draft.lines) {
        add_step(test_case, model, line.command, line.optional);
    }
    return with_cleanup(std::move(test_case), model);
}

Trial judge(const Step& step, const Result& result, const BlockingClient& worker) {
    using FindingKind = Finding::Kind;
    if (result.ok()) {
        if (step.forbidden()) {
            return {Deviation{.kind = FindingKind::wrong_status}};
        }
        const bool wrong = step.shown && result.values && !step.expected.agrees_with(result.values->bytes);
        return wrong ? Trial{Deviation{.bytes = result.values->bytes}} : Trial{};
    }
    const Failure& failure = *result.error;
    Deviation deviation{.kind = FindingKind::wrong_status,
                        .status = failure.native.empty() ? std::string(to_string(failure.code)) : failure.native,
                        .message = failure.message,
                        .call = failed_call(result)};
    if (failure.code == ErrorCode::crashed || failure.code == ErrorCode::timed_out) {
        deviation.kind = failure.code == ErrorCode::crashed ? FindingKind::crash : FindingKind::hang;
        deviation.call = deviation.call.empty() ? worker.lost_call() : deviation.call;
        if (!worker.unfinished_call().empty()) {
            deviation.last_call = std::exchange(deviation.call, worker.unfinished_call());
        }
        return {deviation};
    }
    if (failure.code == ErrorCode::mismatch) {
        deviation.kind = step.forbidden() ? FindingKind::wrong_status
                         : step.shown     ? FindingKind::wrong_bytes
                                          : FindingKind::wrong_answer;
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

Trial run_case(BlockingClient& worker, const Case& test_case) {
    std::vector<Op> ops;
    std::ranges::transform(test_case.steps, std::back_inserter(ops), &Step::op);
    const std::vector<Result> results = worker.run(ops, test_case.is_large());
    Trial first;
    for (std::size_t i = 0; i < results.size(); ++i) {
        Trial trial = judge(test_case.steps[i], results[i], worker);
        const bool refused = !results[i].ok() && results[i].error->code != ErrorCode::mismatch;
        // The names in the worker may no longer be the model's.
        if (!trial.skip_reason.empty() ||
            (trial.deviation && (damages_worker(test_case.steps[i], *trial.deviation) ||
                                 (refused && (test_case.steps[i].made || i >= test_case.own ||
                                              trial.deviation->call == test_case.steps[i].api->finish))))) {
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
    worker.drop();
    const std::vector<Result> results = worker.run(std::vector<Op>(script.begin(), script.end()), like.is_large());
    worker.drop();
    return index < results.size() && std::ranges::all_of(std::span(results).first(index), &Result::ok) &&
           !results[index].ok();
}

} // namespace bufscope::check
