#include "check/shrink.hpp"

#include "core/amount.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>

namespace bufscope::check {
namespace {

/// Calls `visit` on each offset, size, origin and pitch, and puts in its place what it leaves.
void visit_numbers(Script& script, const std::function<void(std::uint64_t&)>& visit) {
    const auto in_word = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
    const auto visit_text = [&](std::string& text) {
        for (std::size_t at = 0; at < text.size(); ++at) {
            std::uint64_t number = 0;
            const char* start = &text[at];
            const auto [end, error] = std::from_chars(start, text.data() + text.size(), number);
            if (error == std::errc() && (at == 0 || !in_word(text[at - 1])) && !in_word(*end)) {
                visit(number);
                const std::string digits = std::to_string(number);
                text.replace(at, static_cast<std::size_t>(end - start), digits);
                at += digits.size() - 1;
            }
        }
    };
    for (Command& command : script) {
        const std::string& op = command.op;
        const std::size_t places = op == "pause" || op == "kernel" ? 0 : op == "fill" || op == "write" ? 1 : 3;
        for (std::size_t i = 0; i < std::min(places, command.arguments.size()); ++i) {
            if (!command.arguments[i].starts_with("largest")) {
                visit_text(command.arguments[i]);
            }
        }
        for (auto& [key, value] : command.options) {
            if (key != "seed" && key != "apart" && key != "flags" && key != "source") {
                visit_text(value);
            }
        }
    }
}

std::vector<std::uint64_t> numbers_in(Script script) {
    std::vector<std::uint64_t> all;
    visit_numbers(script, [&](std::uint64_t& number) { all.push_back(number); });
    return all;
}

/// Lowers the numbers at these places together: from below by powers of two and their successors, and then by halving
/// the step. It counts in multiples of `unit`, which `value` is one of.
bool lower_together(Script& script, const std::set<std::size_t>& places, std::uint64_t value, std::uint64_t unit,
                    const ScriptTest& holds) {
    const auto works = [&](std::uint64_t lower) {
        Script candidate = script;
        std::size_t place = 0;
        visit_numbers(candidate,
                      [&](std::uint64_t& number) { number = places.contains(place++) ? lower * unit : number; });
        if (!holds(candidate)) {
            return false;
        }
        script = std::move(candidate);
        return true;
    };
    std::uint64_t fails = 0, passes = value / unit;
    for (std::uint64_t lower = 0; lower < passes;
         lower = lower == 0 || std::has_single_bit(lower) ? lower + 1 : 2 * (lower - 1)) {
        (works(lower) ? passes : fails) = lower;
    }
    if (passes - fails > 1 && works(passes - 1)) {
        for (--passes; passes - fails > 1;) {
            const std::uint64_t middle = fails + (passes - fails) / 2;
            (works(middle) ? passes : fails) = middle;
        }
    }
    return passes != value / unit;
}

/// Another driver may need a wider alignment than this one.
bool is_portable(const Step& step) {
    if (step.command.op != "sub" || step.rule == &rules::misaligned_sub) {
        return true;
    }
    const std::string& range = step.command.arguments[1];
    return std::strtoull(range.c_str() + range.find('[') + 1, nullptr, 10) % portable_alignment == 0;
}

} // namespace

bool drop_commands(Script& script, const ScriptTest& holds) {
    const std::size_t before = script.size();
    for (std::size_t chunk = std::bit_floor(script.size()); chunk > 0; chunk /= 2) {
        // From the end, so that a command goes before those that it needs.
        for (std::size_t end = script.size() - 1; end >= chunk;) {
            Script candidate = script;
            const auto stop = candidate.begin() + static_cast<std::ptrdiff_t>(end);
            candidate.erase(stop - static_cast<std::ptrdiff_t>(chunk), stop);
            const bool dropped = holds(candidate);
            if (dropped) {
                script = std::move(candidate);
            }
            end -= dropped || chunk > 2 ? chunk : 1;
        }
    }
    return script.size() != before;
}

bool drop_options(Script& script, const ScriptTest& holds) {
    bool changed = false;
    const auto offer = [&](std::size_t index, const std::function<void(Command&)>& change) {
        Script candidate = script;
        change(candidate[index]);
        if (!holds(candidate)) {
            return false;
        }
        script = std::move(candidate);
        return changed = true;
    };
    for (std::size_t i = script.size(); i-- > 0;) {
        for (const std::string_view key : {"after", "event", "queue", "kind", "host", "kernel", "flags", "order", "src",
                                           "dst", "src-pitch", "dst-pitch"}) {
            if (script[i].option(key) && (script[i].unchecked || key != "kind")) {
                offer(i, [&](Command& command) {
                    std::erase_if(command.options, [&](const auto& option) { return option.first == key; });
                });
            }
        }
        const auto halve_pattern = [](Command& command) { command.arguments.resize(1 + command.arguments.size() / 2); };
        while (script[i].op == "fill" && script[i].arguments.size() > 2 && offer(i, halve_pattern)) {
        }
    }
    return changed;
}

bool lower_numbers(Script& script, const ScriptTest& holds) {
    // An offset that overflows is as plain as it will get.
    constexpr std::uint64_t max_lowered = 1ULL << 40;
    bool changed = false;
    const std::size_t count = numbers_in(script).size();
    std::uint64_t pattern = 1; // A fill's numbers move in steps of it.
    for (const Command& command : script) {
        pattern = std::max<std::uint64_t>(pattern, command.op == "fill" ? command.arguments.size() - 1 : 1);
    }
    for (const bool together : {true, false}) {
        for (std::size_t place = count; place-- > 0;) {
            const std::vector<std::uint64_t> numbers = numbers_in(script);
            std::set<std::size_t> places{place};
            for (std::size_t other = 0; together && other < count; ++other) {
                if (numbers[other] == numbers[place]) {
                    places.insert(other);
                }
            }
            if (numbers[place] <= max_lowered && (!together || (places.size() > 1 && *places.rbegin() == place))) {
                const std::uint64_t value = numbers[place];
                changed =
                    (pattern > 1 && value % pattern == 0 && lower_together(script, places, value, pattern, holds)) ||
                    lower_together(script, places, value, 1, holds) || changed;
            }
        }
    }
    return changed;
}

bool halve_sizes(Script& script, const ScriptTest& holds) {
    constexpr std::uint64_t min_bytes = 128 << 10, max_bytes = 1 << 30;
    const std::vector<std::uint64_t> numbers = numbers_in(script);
    const std::uint64_t largest = numbers.empty() ? 0 : std::ranges::max(numbers);
    if (largest <= min_bytes || largest > max_bytes) {
        return false;
    }
    const std::uint64_t unit = std::bit_floor(largest) / 2;
    Script candidate = script;
    visit_numbers(candidate, [&](std::uint64_t& number) { number -= (number + unit / 2) / unit * (unit / 2); });
    if (!holds(candidate)) {
        return false;
    }
    script = std::move(candidate);
    return true;
}

bool inline_data(Script& script, const ScriptTest& holds) {
    constexpr std::uint64_t max_values = 64;
    bool changed = false;
    for (std::size_t i = 0; i + 1 < script.size(); ++i) {
        const std::optional<std::string> from = script[i].option("from");
        const auto source = std::ranges::find_if(
            script, [&](const Command& command) { return command.op == "alloc" && command.arguments[0] == from; });
        if (script[i].op != "write" || script[i].options.size() != 1 || source == script.end()) {
            continue;
        }
        const std::uint64_t bytes = parse_count(source->arguments[2]);
        Script candidate = script;
        candidate[i] = {
            .op = bytes <= max_values ? "write" : "fill", .arguments = {script[i].arguments[0]}, .unchecked = true};
        candidate[i].arguments.resize(1 + (bytes <= max_values ? bytes : 1), std::to_string(i));
        if (holds(candidate)) {
            script = std::move(candidate);
            changed = true;
        }
    }
    return changed;
}

Exhibit shrink(Link& link, const Model& blank, Exhibit exhibit, Clock::time_point until) {
    // A worker may take a second to start, and the model alone brings a wrong status close to its least form.
    const std::uint64_t max_workers = exhibit.deviation.kind == Finding::Kind::wrong_status ? 3 : 10;
    const std::uint64_t workers_before = link.workers_started();
    const Step target = exhibit.asked.steps[exhibit.deviation.step];
    const auto asks_the_same = [&](const Case& asked) {
        if (!asked.obstacle.empty() || !std::ranges::all_of(asked.steps, is_portable)) {
            return false;
        }
        const Step& last = asked.steps[asked.own - 1];
        // An odd origin would make the report harder to believe, and without its gate a fault may become a race.
        const std::string odd = "origin past its row", gate = "held";
        return last.traits.count(odd) <= target.traits.count(odd) &&
               last.traits.count(gate) == target.traits.count(gate) && last.verdict == target.verdict &&
               last.rule == target.rule && last.call == target.call &&
               std::ranges::none_of(std::span(asked.steps).first(asked.own - 1),
                                    [&](const Step& step) { return step.forbidden() && step.rule->harmful; });
    };
    const ScriptTest looks_the_same = [&](const Script& script) {
        link.heed_clock();
        const Case asked = Clock::now() < until ? rehearse(blank, script) : Case{.obstacle = "no time"};
        return asks_the_same(asked) && asked.steps[asked.own - 1].traits == target.traits;
    };
    const ScriptTest shows = [&](const Script& script) {
        link.heed_clock();
        if (Clock::now() > until || link.workers_started() - workers_before > max_workers) {
            return false;
        }
        Case asked = rehearse(blank, script);
        std::optional<Deviation> deviation = asks_the_same(asked) ? attempt(link, asked).deviation : std::nullopt;
        if (!deviation || deviation->step != asked.own - 1) {
            return false;
        }
        Fault fault = identify(asked, *deviation);
        // Bytes that several calls have spoilt find their explanation only once a single call is left.
        const bool explained = !deviation->bytes.empty() && !exhibit.deviation.bytes.empty() && !exhibit.fault.exact &&
                               asked.steps[fault.culprit].call == exhibit.asked.steps[exhibit.fault.culprit].call &&
                               fault.exact;
        if (!explained && (fault.key != exhibit.fault.key || fault.exact < exhibit.fault.exact)) {
            return false;
        }
        exhibit = {std::move(asked), std::move(*deviation), std::move(fault)};
        return true;
    };
    const auto shrunk = [&](const ScriptTest& holds) {
        Script script = exhibit.asked.commands(exhibit.deviation.step);
        for (bool changed = true; changed;) {
            while (halve_sizes(script, holds)) {
            }
            changed = drop_commands(script, holds);
            changed = drop_options(script, holds) || changed;
            changed = lower_numbers(script, holds) || changed;
            changed = changed || inline_data(script, holds);
        }
        return script;
    };
    if (exhibit.deviation.kind == Finding::Kind::hang) {
        exhibit.asked = rehearse(blank, shrunk(looks_the_same));
        exhibit.deviation.step = exhibit.asked.own - 1;
        exhibit.fault = identify(exhibit.asked, exhibit.deviation);
        return exhibit;
    }
    // Most wrong statuses need only the one call, and the model can find its least form without costing a worker.
    if (exhibit.deviation.kind != Finding::Kind::wrong_bytes && !shows(shrunk(looks_the_same))) {
        Script script = exhibit.asked.commands(exhibit.deviation.step);
        drop_commands(script, looks_the_same);
        shows(script);
    }
    shrunk(shows);
    return exhibit;
}

} // namespace bufscope::check
