// A user's script, followed command by command, and held to the model or to a second device.
#include "check/campaign.hpp"
#include "check/model/numbers.hpp"
#include "check/private_data.hpp"
#include "check/write_up.hpp"
#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "timeline/races.hpp"

#include <algorithm>

namespace bufscope::check {
namespace {

/// Whether a driver's refusal is the one that `expect-error` names.
bool is_expected_refusal(const Result& result, const std::string& expected) {
    const std::vector<std::string> words = split(to_lower(expected), ':');
    return result.error && words[0] == to_string(result.error->code) &&
           (words.size() == 1 || std::ranges::count(split(words[1], ','), to_lower(result.error->native)) != 0);
}

class ScriptCheck {
public:
    ScriptCheck(Sitting& sitting, std::span<const ScriptLine> script)
        : sitting_(sitting), outcome_(sitting.outcome), script_(script),
          other_(outcome_.request.against.empty() ? nullptr
                                                  : &find_device(sitting.discovery.catalog, outcome_.request.against)),
          link_(sitting.link_to(outcome_.device)), other_link_(sitting.link_to(other_ ? *other_ : outcome_.device)),
          blank_(sitting.discovery.catalog, outcome_.device, Model::Mode::script), model_(blank_) {}

    void run() {
        if (other_ != nullptr) {
            outcome_.specification = fmt::format("{} ({})", other_->id, other_->name);
        }
        try {
            follow_all();
        } catch (const Interrupted&) {
            if (outcome_.findings.empty()) {
                stop_judging(line_, to_lower(sitting_.interruption()));
            }
            throw;
        }
        if (!outcome_.findings.empty()) {
            if (outcome_.findings[0].known && line_ < script_.back().number) {
                stop_judging(line_ + 1, "a known finding ended the run");
            }
        } else if (race_) {
            throw Error(ErrorCode::mismatch, *race_);
        } else if (!used_device_ && outcome_.complete()) {
            sitting_.leave_unjudged(fmt::format("Nothing was judged: the script makes no buffer on {}{}.",
                                                outcome_.device.id,
                                                other_ != nullptr ? " that it also makes on " + other_->id : ""));
        }
    }

private:
    struct Dirt {
        std::uint64_t begin, end;
    };

    void follow_all() {
        const bool launches =
            std::ranges::any_of(script_, [](const ScriptLine& line) { return line.command.op == "launch"; });
        if (other_ == nullptr && launches) {
            outcome_.notes.emplace_back(
                "The model does not know what a kernel computes. A second device can judge that.");
        }
        std::set<std::string> closed_gates; // A command of our own could wait behind one for ever.
        for (const ScriptLine& line : script_) {
            const Command& command = line.command;
            line_ = line.number;
            sitting_.report(fmt::format("line {}", line_),
                            static_cast<double>(outcome_.cases) / static_cast<double>(script_.size()));
            // What a kernel leaves alone must then be the same on both devices too.
            const bool levels = other_ != nullptr && launches && command.op == "alloc" && !command.option("from") &&
                                command.expected_error.empty() && closed_gates.empty();
            if (command.op == "gate") {
                closed_gates.insert(command.arguments.at(0));
            } else if (command.op == "open" || command.op == "free") {
                closed_gates.erase(command.arguments.at(0));
            }
            if (!follow(line) ||
                (levels &&
                 !follow({line_, {"generate", {command.arguments[0], "random"}, {{"seed", "1"}, {"via", "auto"}}}}))) {
                return;
            }
        }
        if (model_.has_held_work()) {
            sitting_.leave_unjudged(
                "The script did not finish: some of its work waits behind a gate that it never opens.");
        }
        for (const Command& command : dirty_.empty() ? Script() : model_.settling()) {
            if (!follow({line_, command})) {
                return;
            }
        }
    }

    bool stop_judging(std::size_t line, std::string_view why) {
        sitting_.leave_unjudged(fmt::format("Nothing from line {} on was judged: {}.", line, why));
        return false;
    }

    bool leave_out(std::string_view why) {
        outcome_.notes.push_back(fmt::format("Line {} was skipped: {}.", line_, why));
        return true;
    }

    [[noreturn]] void refuse_second(Failure failure) const {
        failure.message = fmt::format("on {}: {}", other_->id, failure.message);
        refuse_line(line_, failure);
    }

    /// Runs a line on one device or on both. Unless it is `literal`, the model is the judge of its `expect-error`.
    std::pair<Result, std::optional<Result>> submit(ScriptLine line, bool literal) {
        if (!literal) {
            line.command.expected_error.clear();
        }
        Result result = link_.run(line.command, true);
        std::optional<Result> second =
            other_ != nullptr ? std::optional(other_link_.run(line.second(), true)) : std::nullopt;
        outcome_.cases += line_ != std::exchange(counted_line_, line_) ? 1 : 0;
        for (const timeline::Race& race : races_.add(line_, result)) {
            if (race.is_finding() && !race_) {
                race_ = fmt::format("race: {} If the race is meant, put expect-race before either command.",
                                    explain(race, "line"));
            }
        }
        const std::string device = result.buffer ? result.buffer->device : "";
        const bool shared = second && second->buffer && second->buffer->device == device;
        if (shared && device != "host") {
            refuse_line(line_,
                        {ErrorCode::bad_value,
                         fmt::format("both runs would use {0} here, and {0} cannot be compared with itself", device)});
        }
        used_device_ = used_device_ || (device == outcome_.device.id && !shared);
        return {std::move(result), std::move(second)};
    }

    /// False once there is nothing more to judge.
    bool follow(const ScriptLine& line) {
        const Command& command = line.command;
        if (command.op == "save") {
            unsaved_.insert(command.arguments.at(1));
            return leave_out("a check writes no file");
        }
        if (command.op == "load" && unsaved_.contains(command.arguments.at(1))) {
            return stop_judging(line_, "its file was not saved");
        }
        Step step = model_.predict(command);
        const bool open = step.verdict == Step::Verdict::unasked, claims = command.op.starts_with("expect");
        const bool must_fail = !command.expected_error.empty();
        if (open && command.op == "attach") {
            refuse_line(line_, {ErrorCode::unsupported, "attach cannot be checked: " + step.reason});
        }
        if (step.dispensable && !must_fail) {
            return leave_out(step.reason);
        }
        // Of Bufscope's own refusals, and of claims that the model cannot bear out, the script is the judge.
        const bool literal = open || (must_fail && !step.on_driver);
        const auto [result, second] = submit(line, literal);
        if (literal && result.error &&
            !(open && step.on_driver && !claims && !must_fail &&
              (!result.error->native.empty() || result.error->code == ErrorCode::crashed))) {
            refuse_line(line_, *result.error);
        }
        if (literal && (claims || must_fail) && second && second->error) {
            refuse_second(*second->error);
        }
        if (literal && command.op == "expect") {
            return follow_wait_of(command);
        }
        if (literal && (claims || must_fail) && command.op != "launch") {
            return true;
        }
        if (open) {
            return stop_judging(line_, step.reason);
        }
        if (command.op == "load") {
            loads_[line_] = step;
        }
        // A call can put a question to the driver without making a buffer.
        used_device_ = used_device_ || (step.on_driver && !command.option("on") &&
                                        (step.forbidden() || command.op == "gate" || step.rule->area));
        asked_.steps.push_back(step);
        lines_.push_back(line_);
        if (second ? !agree(result, *second) : !obeys(result)) {
            return false;
        }
        if (!literal && must_fail && !is_expected_refusal(result, command.expected_error)) {
            refuse_line(
                line_, {ErrorCode::mismatch, fmt::format("expected {}, but {} {}", command.expected_error, command.op,
                                                         result.error ? "gave " + result.error->native : "succeeded")});
        }
        return take_effect(step, result, second);
    }

    /// An `expect` that the model cannot judge has still waited for earlier work, which can now be looked at.
    bool follow_wait_of(const Command& expect) {
        if (Step read = model_.predict(read_like(expect)); read.verdict == Step::Verdict::legal) {
            model_.commit(read);
            asked_.steps.push_back(std::move(read));
            lines_.push_back(line_);
        }
        return look_at_changes();
    }

    bool take_effect(const Step& step, const Result& result, const std::optional<Result>& second) {
        if (step.made && result.buffer && step.made->root->pitched &&
            step.made->layout.stride_bytes != result.buffer->layout.stride_bytes) {
            return stop_judging(line_, "the driver chose its own pitch");
        }
        if (step.loaded && other_ == nullptr && step.moves.at(0).data.known_bytes() == 0) {
            sitting_.leave_unjudged(
                fmt::format("What line {} loads was not judged: it is too large for the model.", line_));
        }
        model_.commit(step);
        for (const Move& move : step.forbidden() || step.shown ? std::vector<Move>{} : step.moves) {
            Dirt& dirt = dirty_.try_emplace(move.target.root, Dirt{move.target.begin(), 0}).first->second;
            dirt = {std::min(dirt.begin, move.target.begin()), std::max(dirt.end, move.target.end())};
        }
        if (step.shown && result.values &&
            !same_bytes(result.values->bytes, second && second->values ? second->values->bytes : Bytes())) {
            return false;
        }
        return look_at_changes();
    }

    bool obeys(const Result& result) {
        Trial trial = judge(asked_.steps.back(), result, link_);
        const bool own_refusal =
            trial.deviation && trial.deviation->kind == Finding::Kind::wrong_status && !asked_.steps.back().on_driver;
        if (!trial.excuse.empty() || own_refusal) {
            refuse_line(line_, *result.error);
        }
        if (trial.deviation && trial.deviation->bytes.empty()) {
            file(std::move(*trial.deviation));
        }
        return outcome_.findings.empty();
    }

    bool agree(const Result& result, const Result& second) {
        const Step& step = asked_.steps.back();
        if (second.error && (!step.forbidden() || second.error->code == ErrorCode::crashed)) {
            refuse_second(*second.error);
        }
        return (result.ok() && second.ok() && !step.forbidden()) || obeys(result);
    }

    /// The last step is the read that gave them. `others` are the second device's.
    bool same_bytes(Bytes actual, Bytes others) {
        Step& read = asked_.steps.back();
        const Contents modelled = read.expected;
        const Scalar scalar = read.shown->type().scalar;
        if (!others.empty()) {
            accept_other_nans(scalar, modelled, others);
            read.expected = modelled.holding(others);
        }
        accept_other_nans(scalar, read.expected, actual);
        const std::vector<std::uint64_t> wrong = read.expected.differences(actual).first;
        if (wrong.empty()) {
            return true;
        }
        const Contents::Sample model = modelled.sample(wrong.front(), 1);
        doubt_ = !model.known[0] ? "A kernel computed this byte: it may depend on rounding, or on the size of a group."
                 : model.bytes[0] == actual[wrong.front()]
                     ? fmt::format("The model agrees with {}, so the fault is {}'s.", outcome_.device.id, other_->id)
                     : "";
        file({.bytes = std::move(actual)});
        return false;
    }

    /// Reads what has been written, with its neighbours, as soon as no work or map stands in the way.
    bool look_at_changes() {
        constexpr std::uint64_t margin = 4096;
        for (const auto& [root, dirt] : std::map(dirty_)) {
            outline::BufferPointer widest;
            for (const auto& [name, buffer] : model_.outline().buffers()) {
                widest = buffer->root->id == root && (!widest || buffer->bytes > widest->bytes) ? buffer : widest;
            }
            if (widest && !model_.at_rest(root)) {
                continue;
            }
            dirty_.erase(root);
            if (!widest) {
                continue;
            }
            const std::uint64_t size = widest->type.bytes(), lead = widest->layout.offset_bytes + margin;
            const bool flat = widest->layout.contiguous();
            const std::uint64_t end = std::min(widest->bytes, flat ? dirt.end + margin : widest->bytes) / size;
            const std::uint64_t chunk = PeekRequest::max_bytes / size;
            for (std::uint64_t at = flat ? (std::max(dirt.begin, lead) - lead) / size : 0; at < end; at += chunk) {
                if (!look(widest->name, at, std::min(chunk, end - at), size)) {
                    return false;
                }
            }
        }
        return true;
    }

    bool look(const std::string& name, std::uint64_t first, std::uint64_t count, std::uint64_t size) {
        Step read = model_.predict({"read", {fmt::format("{}[{}:+{}]", name, first, count)}});
        if ((other_ != nullptr ? read.expected.defined_bytes() : read.expected.known_bytes()) == 0) {
            return true;
        }
        const PeekRequest request{name, first * size, count * size, true};
        Peek seen = link_.peek(request), others = other_ != nullptr ? other_link_.peek(request) : Peek();
        if (!seen.reason.empty() || !others.reason.empty()) {
            sitting_.leave_unjudged(fmt::format("{} could not be seen after line {}. {}", name, line_,
                                                seen.reason.empty() ? others.reason : seen.reason));
            return true;
        }
        asked_.steps.push_back(std::move(read));
        lines_.push_back(line_);
        if (!same_bytes(std::move(seen.bytes), std::move(others.bytes))) {
            return false;
        }
        asked_.steps.pop_back();
        lines_.pop_back();
        return true;
    }

    Fault blame(const Case& asked, const Deviation& deviation) const {
        if (doubt_.empty()) {
            return identify(asked, deviation);
        }
        // The model cannot say what went wrong, only which command wrote there last.
        const std::size_t root = asked_.steps.back().shown->buffer->root->id;
        std::size_t writer = deviation.step;
        while (writer > 0 && std::ranges::none_of(asked_.steps[writer].moves,
                                                  [&](const Move& move) { return move.target.root == root; })) {
            --writer;
        }
        return {.culprit = writer,
                .area = asked_.steps[writer].family,
                .rule = &rules::agreement,
                .summary = "the two devices give different bytes"};
    }

    void publish(Finding finding, std::string_view note) {
        for (const std::string_view text : {std::string_view(doubt_), note}) {
            if (!text.empty()) {
                finding.notes.emplace_back(text);
            }
        }
        finding.known = std::ranges::count(outcome_.request.known, finding.summary, &KnownFinding::summary) != 0;
        outcome_.findings = {std::move(finding)};
        if (sitting_.listener.found) {
            sitting_.listener.found(0, outcome_.findings[0]);
        }
    }

    void file(Deviation deviation) {
        deviation.step = asked_.steps.size() - 1;
        Exhibit exhibit{asked_, deviation};
        if (!loads_.empty()) {
            hide_files(exhibit);
        }
        Fault& fault = exhibit.fault = blame(exhibit.asked, exhibit.deviation);
        fault.summary = fmt::format("line {}, {}: {}", lines_[fault.culprit],
                                    quote(to_text(exhibit.asked.steps[fault.culprit].command)), fault.summary);
        ++sitting_.tally(fault.area).failed;
        if (!loads_.empty()) {
            return file_without_files(describe_fault(exhibit, outcome_.device, fault.area, 0));
        }
        Proof proof = prove(blank_, exhibit, false);
        const auto written = [&] { return write_up(exhibit, proof, outcome_.device, fault.area, 0); };
        publish(written(), "It has not been shrunk or tried in a fresh worker.");
        sitting_.report("shrinking " + outcome_.findings[0].name, 0);
        const bool shows = fails_at(link_, proof.script, proof.failing, asked_);
        if (shows && deviation.kind != Finding::Kind::hang) {
            shorten(proof, link_, blank_, sitting_.shrinking_deadline(0));
        }
        publish(written(), shows ? "" : "It did not show again in a fresh worker.");
    }

    /// Looks for the same fault in a script that loads no file. Failing that, the finding has no script.
    void file_without_files(Finding bare) {
        const bool real = outcome_.request.include_data;
        if (!real) {
            hide_values(bare);
        }
        if (real && std::ranges::any_of(
                        loads_, [](const auto& load) { return load.second.made->bytes > max_included_bytes; })) {
            return publish(bare,
                           fmt::format("There is no script, since one holds at most {} of a file's data: send your own "
                                       "script and its files.",
                                       format_bytes(max_included_bytes)));
        }
        publish(bare, "There is no script yet: it has not been tried without the files that yours loads.");
        link_.drop();
        other_link_.drop();
        const Listener silent;
        Sitting again{sitting_.settings, sitting_.discovery, silent, sitting_.stop, outcome_, sitting_.start};
        again.outcome.findings.clear();
        const auto end = std::ranges::upper_bound(script_, line_, {}, &ScriptLine::number);
        const std::vector<ScriptLine> script = without_files({script_.begin(), end}, loads_, real);
        ScriptCheck second(again, script);
        try {
            second.follow_all();
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): with other data, a script may fail in other ways.
        }
        if (again.outcome.findings.empty() || again.outcome.findings[0].kind != bare.kind || second.line_ != line_) {
            return publish(
                bare, real
                          ? "There is no script, since it did not show when the files' values were written by commands."
                          : "It did not show with generated data, so it may need the values that the script loads. "
                            "They are left out, with the script and the C file. --include-data puts them in.");
        }
        doubt_.clear();
        publish(again.outcome.findings[0], real ? "Its script and C file may hold values from your files."
                                                : "Generated data stands in for the files that the script loads.");
    }

    Sitting& sitting_;
    Outcome& outcome_;
    const std::span<const ScriptLine> script_;
    const DeviceInfo* other_;
    Link link_, other_link_;
    const Model blank_;
    Model model_;
    Case asked_;
    std::vector<std::size_t> lines_; ///< Of each step.
    std::size_t line_ = 0, counted_line_ = 0;
    std::map<std::size_t, Dirt> dirty_; ///< By root: what has been written and not yet seen.
    std::set<std::string> unsaved_;
    std::map<std::size_t, Step> loads_; ///< By line.
    timeline::RaceFinder races_;
    std::optional<std::string> race_; ///< The first that is not meant.
    bool used_device_ = false;
    std::string doubt_; ///< Why a difference between two devices may be no fault of the first.
};

} // namespace

void run_script(Sitting& sitting, const std::vector<ScriptLine>& lines) {
    ScriptCheck(sitting, lines).run();
}

} // namespace bufscope::check
