#include "export/rehearsal.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "export/effect.hpp"
#include "export/private_data.hpp"
#include "export/work_order.hpp"

#include <algorithm>
#include <utility>

namespace bufscope::code {
namespace {

/// Whether the command still does its work if it gives the error that it expects.
bool fails_after_running(const Command& command) {
    return command.op == "wait" || (command.op == "expect" && command.expected_error == "mismatch") ||
           (command.op == "launch" && command.expected_error == "out-of-range");
}

class Rehearsal {
public:
    explicit Rehearsal(const ProgramOptions& options)
        : host_by_default_(options.target == ProgramTarget::cpp), publishes_(options.reproducer),
          files_(!options.reproducer    ? Files::Data::read
                 : options.include_data ? Files::Data::carried
                                        : Files::Data::generated) {}

    void follow(const Command& given, std::size_t line) {
        Step& step = script_.steps.emplace_back(Step{script_.steps.size(), line, given});
        const std::string& expected = given.expected_error;
        Effect effect;
        Schedule schedule;
        try {
            // A caller may have put together what the parser has never seen.
            step.command.expected_error.clear();
            step.command = parse_command(to_text(step.command)).value();
            step.command.expected_error = expected;
            effect = check(step);
            schedule = order_.schedule_of(step.command, effect, outline_, host_by_default_);
        } catch (const Error& error) {
            step.command.expected_error = expected;
            step.refused = to_string(error.code()) == expected && !is_limit_of_export(given, error);
            if (!step.refused) {
                throw expected.empty()
                    ? error
                    : Error(error.code(), fmt::format("expected {}, but {}", expected, error.what()));
            }
            return;
        }
        if (expected == "deadlock" && order_.would_deadlock(schedule)) {
            step.refused = true;
        } else if (expected.empty() || fails_after_running(step.command)) {
            commit(step, std::move(effect), std::move(schedule));
        }
    }

    Script finish() && {
        script_.race = order_.race();
        if (!held_.empty()) {
            script_.unfinished = ProgramError({ErrorCode::deadlock, "this never runs, since its gate is never opened"},
                                              script_.steps[held_.begin()->first].line);
        }
        if (publishes_) {
            script_.remarks = private_data_.remarks();
            std::ranges::for_each(script_.steps, remove_paths, &Step::command);
        }
        return std::move(script_);
    }

private:
    /// Export cannot handle every file that `run` can.
    static bool is_limit_of_export(const Command& command, const Error& error) {
        return (command.op == "load" || command.op == "save") &&
               (error.code() == ErrorCode::unsupported || error.code() == ErrorCode::too_large);
    }

    Effect check(Step& step) const {
        const Command& command = step.command;
        if (command.op == "load") {
            step.file = files_.inspect(command, step.line);
        } else if (command.op == "save" && command.expected_error == "bad-file") {
            files_.require_writable(command);
        } else if (command.op == "kernel" && !command.option("source")) {
            refuse(ErrorCode::bad_file, "the file {} could not be read", quote(command.arguments.at(1)));
        } else if (command.op == "use") {
            outline_.device(command.arguments.at(0));
        } else if (command.op == "free" || command.op == "move") {
            check_leaving(command);
        }
        Effect effect = effect_of(outline_, command, step.file ? &step.file->info : nullptr, host_by_default_);
        if (command.op == "move" && effect.made) {
            require_alone(*outline_.buffer(command.arguments.at(0)));
        }
        if (command.op == "unmap" && !maps_of(effect.uses[1]).empty()) {
            refuse(ErrorCode::mapped, "this mapping is itself mapped: unmap that first");
        }
        for (const Use& use : effect.uses) {
            if (!command.unchecked && command.op != "unmap") {
                check_maps(command, use);
            }
        }
        return effect;
    }

    void check_leaving(const Command& command) const {
        const outline::BufferPointer buffer = outline_.find(command.arguments.at(0));
        if (buffer && (buffer->role == outline::Buffer::Role::mapping || !maps_of({all_of(buffer), false}).empty())) {
            refuse(ErrorCode::mapped, "{} is mapped, or is a mapping: unmap it before {}", buffer->name, command.op);
        }
    }

    void require_alone(const outline::Buffer& moved) const {
        for (const auto& [name, other] : outline_.buffers()) {
            if (name != moved.name &&
                (other->root == moved.root || Use(all_of(other), false).ledger().id == moved.root->id)) {
                refuse(ErrorCode::unsupported,
                       "{} shares its memory with {}, which would be left behind: free that first", moved.name, name);
            }
        }
    }

    const std::map<std::size_t, Use>& maps_of(const Use& use) const {
        static const std::map<std::size_t, Use> none;
        const auto found = maps_.find(use.ledger().id);
        return found == maps_.end() ? none : found->second;
    }

    void check_maps(const Command& command, const Use& use) const {
        const outline::Root& root = *use.part.buffer->root;
        const std::string& name = use.part.buffer->name;
        if (unmapped_.contains(root.id)) {
            refuse(ErrorCode::mapped, "{} was part of a mapping, which has been unmapped", name);
        }
        if (use.writes && root.map_mode == MapMode::read) {
            refuse(ErrorCode::access_denied, "{} is mapped only for reading", name);
        }
        for (const auto& [id, map] : maps_of(use)) {
            if ((map.writes || use.writes) && (command.op != "map" || map.overlaps(use))) {
                refuse(ErrorCode::mapped, "{} cannot use {} while it is mapped for {}: unmap it first", command.op,
                       name, map.writes ? "writing" : "reading");
            }
        }
    }

    void commit(Step& step, Effect effect, Schedule schedule) {
        const Command& command = step.command;
        if (command.op == "map" && !command.unchecked) {
            maps_[effect.uses[0].ledger().id].emplace(effect.made->root->id, effect.uses[0]);
        } else if (command.op == "unmap") {
            const std::size_t mapping = effect.uses[1].ledger().id;
            maps_[effect.uses[0].ledger().id].erase(mapping);
            unmapped_.insert(mapping);
        } else if (command.op == "save") {
            files_.note_saved(command, effect.uses[0].part);
        }
        order_.add(step, effect, std::move(schedule), outline_);
        outline_.apply(command, step.file ? &step.file->info : nullptr);
        if (step.held) {
            held_.emplace(step.index, std::move(effect));
        } else {
            private_data_.follow(step, effect);
        }
        for (const std::size_t index : step.releases) {
            private_data_.follow(script_.steps[index], held_.extract(index).mapped());
        }
    }

    const bool host_by_default_, publishes_;
    Script script_;
    outline::Outline outline_{outline::unknown_devices()};
    Files files_;
    WorkOrder order_;
    PrivateData private_data_;
    std::map<std::size_t, std::map<std::size_t, Use>> maps_; ///< By the ids of the allocation and of the mapping.
    std::set<std::size_t> unmapped_;
    std::map<std::size_t, Effect> held_; ///< By step.
};

void at_line(std::size_t line, const std::function<void()>& work) {
    try {
        work();
    } catch (const ProgramError&) {
        throw;
    } catch (const Error& error) {
        throw ProgramError(error, line);
    }
}

} // namespace

void Script::write_each(Listing& listing, const std::function<void(const Step&)>& write) const {
    for (const Step& step : steps) {
        listing.begin(step.line, step.command);
        at_line(step.line, [&] { write(step); });
    }
}

void Script::write_failures(Listing& listing) const {
    if (race) {
        listing.line("fail(\"%s\", {});", string_literal(race->what()));
    } else if (unfinished) {
        listing.line("give_up({});",
                     string_literal(fmt::format("line {}: {}", unfinished->line(), unfinished->what())));
    }
}

Script rehearse(std::span<const Command> commands, std::span<const std::size_t> lines, const ProgramOptions& options) {
    Rehearsal rehearsal(options);
    for (std::size_t i = 0; i < commands.size(); ++i) {
        const std::size_t line = i < lines.size() ? lines[i] : i + 1;
        at_line(line, [&] { rehearsal.follow(commands[i], line); });
    }
    return std::move(rehearsal).finish();
}

void refuse_unchecked_error(const Command& command) {
    refuse(ErrorCode::unsupported,
           "expected {}, but this {} breaks no rule that export knows, and the program could not check it. If `run` "
           "accepts the line, remove it before exporting",
           command.expected_error, command.op);
}

} // namespace bufscope::code
