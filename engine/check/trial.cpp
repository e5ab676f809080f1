#include "check/trial.hpp"

#include <algorithm>

namespace bufscope::check {
namespace {

class Rehearsal {
public:
    explicit Rehearsal(Model model) : model_(std::move(model)) {}

    void follow(const Command& command, bool optional = false) {
        if (!case_.obstacle.empty()) {
            return;
        }
        Step step = model_.predict(command);
        if (step.verdict == Step::Verdict::unasked) {
            case_.obstacle = optional ? "" : step.reason;
            return;
        }
        model_.commit(step);
        if (step.made && !step.forbidden() && (step.command.unchecked || !step.made->root->on_host())) {
            case_.largest_bytes = std::max(case_.largest_bytes, step.made->bytes);
        }
        case_.steps.push_back(std::move(step));
    }

    Case finish() {
        case_.own = case_.steps.size();
        for (const Command& command : model_.settling()) {
            follow(command);
        }
        case_.settled = case_.steps.size();
        for (const Command& command : model_.clearing()) {
            follow(command);
        }
        return std::move(case_);
    }

private:
    Model model_;
    Case case_;
};

/// Any call may fail for want of resources.
bool is_shortage(const Failure& failure) {
    constexpr std::array<std::string_view, 5> statuses{"CL_OUT_OF_RESOURCES", "CL_OUT_OF_HOST_MEMORY",
                                                       "CL_MEM_OBJECT_ALLOCATION_FAILURE", "CL_MAP_FAILURE",
                                                       "CUDA_ERROR_OUT_OF_MEMORY"};
    return failure.native.empty() ? failure.code == ErrorCode::out_of_memory
                                  : std::ranges::count(statuses, failure.native) != 0;
}

Link::Ask ask_for(const Command& command, const Case& asked) {
    return {&command, asked.is_large() || command.op == "kernel" || command.op == "launch" ||
                          command.option("kind").has_value() || (!command.unchecked && command.op != "free")};
}

bool spoils_worker(const Step& step, const Deviation& deviation) {
    const std::string& op = step.command.op;
    return step.forbidden() && deviation.status.empty() &&
           (step.rule->harmful || op == "alloc" || op == "sub" || op == "map" || step.command.option("event"));
}

} // namespace

std::vector<Command> Case::commands(std::size_t last) const {
    std::vector<Command> all;
    for (const Step& step : std::span(steps).first(last + 1)) {
        all.push_back(step.command);
    }
    return all;
}

Case rehearse(Model model, std::span<const Command> commands) {
    Rehearsal rehearsal(std::move(model));
    for (const Command& command : commands) {
        rehearsal.follow(command);
    }
    return rehearsal.finish();
}

Case rehearse(Model model, const Draft& draft) {
    if (!draft.obstacle.empty()) {
        return {.obstacle = draft.obstacle};
    }
    Rehearsal rehearsal(std::move(model));
    for (const Draft::Line& line : draft.lines) {
        rehearsal.follow(*parse_command(line.text), line.optional);
    }
    return rehearsal.finish();
}

Trial judge(const Step& step, const Result& result, const Link& link) {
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
        deviation.call = deviation.call.empty() ? link.lost_call() : deviation.call;
        if (!link.unfinished_call().empty()) {
            deviation.last_call = std::exchange(deviation.call, link.unfinished_call());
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
    // Work that was accepted and then dies is no shortage, whatever its status says.
    const bool died = deviation.call == "clFinish" || deviation.call == "clWaitForEvents";
    const bool by_driver = step.on_driver ? !failure.native.empty() && failure.code == ErrorCode::driver
                                          : step.command.unchecked && failure.code != ErrorCode::unsupported;
    if (!by_driver || (is_shortage(failure) && !died)) {
        return by_driver && step.forbidden() ? Trial{} : Trial{.excuse = failure.message};
    }
    return {deviation};
}

Trial attempt(Link& link, const Case& asked) {
    std::vector<Link::Ask> asks;
    asks.reserve(asked.steps.size());
    for (const Step& step : asked.steps) {
        asks.push_back(ask_for(step.command, asked));
    }
    const std::vector<Result> results = link.run(asks);
    Trial first;
    for (std::size_t i = 0; i < results.size(); ++i) {
        Trial trial = judge(asked.steps[i], results[i], link);
        const bool refused = !results[i].ok() && results[i].error->code != ErrorCode::mismatch;
        // The names in the worker may no longer be the model's.
        if (!trial.excuse.empty() || (trial.deviation && (spoils_worker(asked.steps[i], *trial.deviation) ||
                                                          (refused && (asked.steps[i].made || i >= asked.own ||
                                                                       trial.deviation->call == "clFinish"))))) {
            link.drop();
        }
        if (!first.deviation && first.excuse.empty()) {
            first = std::move(trial);
            if (first.deviation) {
                first.deviation->step = i;
            }
        }
    }
    return first;
}

bool fails_at(Link& link, std::span<const Command> script, std::size_t index, const Case& like) {
    std::vector<Link::Ask> asks;
    for (const Command& command : script) {
        asks.push_back(ask_for(command, like));
    }
    link.drop();
    const std::vector<Result> results = link.run(asks);
    link.drop();
    return index < results.size() && std::ranges::all_of(std::span(results).first(index), &Result::ok) &&
           !results[index].ok();
}

} // namespace bufscope::check
