// A user's script, followed command by command, and held to the model or to a second device.
#include "check/campaign.hpp"
#include "check/write_up.hpp"
#include "commands/script.hpp"
#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/values.hpp"

#include <algorithm>
#include <fstream>

namespace bufscope::check {
namespace {

struct ScriptLine {
    std::size_t number;
    Command command;
};

[[noreturn]] void refuse_line(std::size_t line, const Failure& failure) {
    throw Error(failure.code, fmt::format("line {}: {}", line, failure.message), failure.native);
}

std::vector<ScriptLine> read_lines(const std::filesystem::path& path) {
    constexpr std::size_t max_commands = 100000;
    std::ifstream file = open_input(path);
    ScriptReader reader(file);
    std::vector<ScriptLine> lines;
    try {
        while (std::optional<Command> command = reader.next()) {
            if (lines.size() == max_commands) {
                refuse(ErrorCode::too_large, "a script to check has at most {} commands", max_commands);
            }
            include_files(*command, path.parent_path());
            if (command->op == "generate" && !command->option("seed")) {
                command->set_option("seed", std::to_string(reader.line()));
            }
            lines.push_back({reader.line(), std::move(*command)});
        }
    } catch (const Error& error) {
        refuse_line(reader.line(), {error.code(), error.what()});
    }
    return lines;
}

/// Which NaN a conversion or a kernel gives is free.
void accept_other_nans(Scalar scalar, const Contents& expected, Bytes& actual) {
    const std::uint64_t lane = Type{scalar}.lane_bytes();
    for (const std::uint64_t wrong : is_float(scalar) ? expected.differences(actual) : std::vector<std::uint64_t>{}) {
        const std::uint64_t at = wrong / lane * lane;
        const Bytes wanted = expected.sample(at, lane).bytes;
        if (!format_lane(scalar, wanted.data()).ends_with("nan") || !lanes_equal(scalar, wanted.data(), &actual[at])) {
            return;
        }
        std::ranges::copy(wanted, &actual[at]);
    }
}

class ScriptCheck {
public:
    explicit ScriptCheck(Sitting& sitting)
        : sitting_(sitting), outcome_(sitting.outcome),
          other_(outcome_.request.against.empty() ? nullptr
                                                  : &find_device(sitting.discovery.catalog, outcome_.request.against)),
          link_(sitting.link_to(outcome_.device)), other_link_(sitting.link_to(other_ ? *other_ : outcome_.device)),
          blank_(sitting.discovery.catalog, outcome_.device, Model::Mode::script), model_(blank_) {}

    void run() {
        const std::vector<ScriptLine> lines = read_lines(outcome_.request.script);
        const bool launches =
            std::ranges::any_of(lines, [](const ScriptLine& line) { return line.command.op == "launch"; });
        if (other_ != nullptr) {
            outcome_.specification = fmt::format("{} ({})", other_->id, other_->name);
        } else if (launches) {
            outcome_.notes.emplace_back(
                "The model does not know what a kernel computes. A second device can judge that.");
        }
        std::set<std::string> closed_gates; // A command of our own could wait behind one for ever.
        try {
            for (const auto& [number, command] : lines) {
                line_ = number;
                sitting_.report(fmt::format("line {}", number),
                                static_cast<double>(outcome_.cases) / static_cast<double>(lines.size()));
                // What a kernel leaves alone must then be the same on both devices too.
                const bool levels = other_ != nullptr && launches && command.op == "alloc" && !command.option("from") &&
                                    command.expected_error.empty() && closed_gates.empty();
                if (command.op == "gate") {
                    closed_gates.insert(command.arguments.at(0));
                } else if (command.op == "open" || command.op == "free") {
                    closed_gates.erase(command.arguments.at(0));
                }
                if (!follow(command) ||
                    (levels &&
                     !follow({"generate", {command.arguments[0], "random"}, {{"seed", "1"}, {"via", "auto"}}}))) {
                    return;
                }
            }
            for (const Command& command : dirty_.empty() ? Script() : model_.settling()) {
                if (!follow(command)) {
                    return;
                }
            }
        } catch (const Interrupted&) {
            if (outcome_.findings.empty()) {
                outcome_.notes.push_back(fmt::format("The run ended at line {}.", line_));
            }
            throw;
        }
    }

private:
    struct Dirt {
        std::uint64_t begin, end;
    };

    bool stop_judging(std::string why) {
        outcome_.notes.push_back(std::move(why));
        outcome_.end = Outcome::End::undefined;
        return false;
    }

    /// False once there is nothing more to judge.
    bool follow(const Command& command) {
        if (command.op == "save") {
            outcome_.notes.push_back(fmt::format("Line {} was left out, since a check writes no file.", line_));
            unsaved_.insert(command.arguments.at(1));
            return true;
        }
        if (command.op == "load" && unsaved_.contains(command.arguments.at(1))) {
            return stop_judging(fmt::format("Nothing from line {} on was judged: its file was not saved.", line_));
        }
        Step step = model_.predict(command);
        const bool open = step.verdict == Step::Verdict::unasked, claims = command.op.starts_with("expect");
        if (open && command.op == "attach") {
            refuse_line(line_, {ErrorCode::unsupported, "attach cannot be checked: " + step.reason});
        }
        // Of Bufscope's own refusals, and of claims that the model cannot bear out, the script is the judge.
        const bool literal = open || (!command.expected_error.empty() && !step.on_driver);
        const Result result = link_.run(literal ? command : step.command, true);
        const std::optional<Result> second =
            other_ != nullptr ? std::optional(other_link_.run(literal ? command : step.command, true)) : std::nullopt;
        outcome_.cases += line_ != std::exchange(counted_line_, line_) ? 1 : 0;
        if (literal && result.error &&
            !(open && step.on_driver && !claims && command.expected_error.empty() &&
              (!result.error->native.empty() || result.error->code == ErrorCode::crashed))) {
            refuse_line(line_, *result.error);
        }
        if (literal && (claims || !command.expected_error.empty()) && command.op != "launch") {
            return true;
        }
        if (open) {
            return stop_judging(fmt::format("Nothing from line {} on was judged: {}.", line_, step.reason));
        }
        asked_.steps.push_back(step);
        lines_.push_back(line_);
        if (second ? !agree(result, *second) : !obeys(result)) {
            return false;
        }
        if (step.made && result.buffer && step.made->root->pitched &&
            step.made->layout.stride_bytes != result.buffer->layout.stride_bytes) {
            return stop_judging(
                fmt::format("Nothing after line {} was judged: the driver chose its own pitch.", line_));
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
            Failure failure = *second.error;
            failure.message = fmt::format("on {}: {}", other_->id, failure.message);
            refuse_line(line_, failure);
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
        const std::vector<std::uint64_t> wrong = read.expected.differences(actual);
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
            outcome_.notes.push_back(fmt::format("{} could not be seen after line {}. {}", name, line_,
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

    Fault blame(const Deviation& deviation) const {
        if (doubt_.empty()) {
            return identify(asked_, deviation);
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

    void file(Deviation deviation) {
        deviation.step = asked_.steps.size() - 1;
        Exhibit exhibit{asked_, deviation, blame(deviation)};
        Fault& fault = exhibit.fault;
        fault.summary = fmt::format("line {}, {}: {}", lines_[fault.culprit],
                                    quote(to_text(asked_.steps[fault.culprit].command)), fault.summary);

        ++sitting_.tally(fault.area).failed;
        Proof proof = prove(blank_, exhibit, false);
        const auto publish = [&](const std::string& note) {
            Finding finding = write_up(exhibit, proof, outcome_.device, 0);
            for (const std::string& text : {doubt_, note}) {
                if (!text.empty()) {
                    finding.notes.push_back(text);
                }
            }
            outcome_.findings = {std::move(finding)};
            if (sitting_.listener.found) {
                sitting_.listener.found(0, outcome_.findings[0]);
            }
        };
        publish("It has not been shrunk or tried in a fresh worker.");
        sitting_.report("shrinking " + outcome_.findings[0].name, 0);
        const bool shows = fails_at(link_, proof.script, proof.failing, asked_);
        if (shows && deviation.kind != Finding::Kind::hang) {
            shorten(proof);
        }
        publish(shows ? "" : "It did not show again in a fresh worker.");
    }

    /// Drops the commands without which the model still expects the same, and the driver still fails.
    void shorten(Proof& proof) {
        const Clock::time_point until = Clock::now() + (sitting_.deadline() - Clock::now()) / 2;
        Script script(proof.script.begin(), proof.script.begin() + static_cast<std::ptrdiff_t>(proof.failing) + 1);
        drop_commands(script, [&](const Script& candidate) {
            link_.heed_clock();
            const Case asked = Clock::now() < until ? rehearse(blank_, candidate) : Case{.obstacle = "no time"};
            if (!asked.obstacle.empty()) {
                return false;
            }
            Script whole = candidate;
            for (std::size_t i = 0; i < asked.settled; ++i) {
                if (i >= asked.own) {
                    whole.push_back(asked.steps[i].command);
                } else if (asked.steps[i].forbidden() == candidate[i].expected_error.empty()) {
                    return false;
                }
            }
            if (!fails_at(link_, whole, asked.own - 1, asked)) {
                return false;
            }
            proof = {std::move(whole), asked.own - 1, proof.version};
            return true;
        });
    }

    Sitting& sitting_;
    Outcome& outcome_;
    const DeviceInfo* other_;
    Link link_, other_link_;
    const Model blank_;
    Model model_;
    Case asked_;
    std::vector<std::size_t> lines_; ///< Of each step.
    std::size_t line_ = 0, counted_line_ = 0;
    std::map<std::size_t, Dirt> dirty_; ///< By root: what has been written and not yet seen.
    std::set<std::string> unsaved_;
    std::string doubt_; ///< Why a difference between two devices may be no fault of the first.
};

} // namespace

void run_script(Sitting& sitting) {
    ScriptCheck(sitting).run();
}

} // namespace bufscope::check
