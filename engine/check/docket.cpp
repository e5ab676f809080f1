#include "check/docket.hpp"

#include "core/text.hpp"

#include <algorithm>

namespace bufscope::check {

void Docket::Entry::learn(const Step& culprit) {
    calls.insert(culprit.call);
    for (Traits& sign : signs) {
        Traits common;
        std::ranges::set_intersection(sign, culprit.traits, std::inserter(common, common.end()));
        // Nearly every step is legal, and in plain memory.
        if (std::ranges::any_of(common,
                                [](const std::string& trait) { return trait != "rule legal" && trait != "default"; })) {
            sign = std::move(common);
            return;
        }
    }
    signs.push_back(culprit.traits);
}

bool Docket::Entry::matches(const Step& step, bool whatever_rule) const {
    const auto has = [&](const std::string& trait) {
        return step.traits.contains(trait) || (whatever_rule && trait.starts_with("rule "));
    };
    return std::ranges::any_of(signs, [&](const Traits& sign) { return std::ranges::all_of(sign, has); });
}

bool Docket::foresees_failure(const Step& step) const {
    return std::ranges::any_of(
        entries_, [&](const Entry& entry) { return !entry.exhibit.fault.bad_byte && entry.matches(step); });
}

std::set<std::string> Docket::distrusted() const {
    std::set<std::string> calls;
    for (const Entry& entry : entries_) {
        if (!entry.exhibit.deviation.bytes.empty() && !entry.exhibit.fault.bad_byte) {
            calls.insert(entry.calls.begin(), entry.calls.end());
        }
    }
    return calls;
}

std::optional<std::string> Docket::foresees_repeat(const Case& asked) const {
    const bool asks_too_early = std::ranges::any_of(
        asked.steps, [](const Step& step) { return step.command.op == "expect-times" && step.forbidden(); });
    for (std::size_t i = 0; i < entries_.size(); ++i) {
        const Entry& entry = entries_[i];
        const auto& [example, deviation, fault] = entry.exhibit;
        const bool costly = deviation.kind == Finding::Kind::hang ||
                            (deviation.lost() && entry.cases > 2 && !example.steps[deviation.step].forbidden());
        // A call that does not wait may be complete by then, so its stamps are rightly given.
        const bool moot = asks_too_early && fault.key.starts_with("order ");
        if (std::ranges::any_of(asked.steps, [&](const Step& step) {
                return (costly && entry.matches(step)) ||
                       (moot && step.command.option("after") && entry.calls.contains(step.call));
            })) {
            return outcome_.findings[i].name;
        }
    }
    return std::nullopt;
}

bool Docket::record(const Draft& draft, Exhibit exhibit) {
    constexpr std::size_t max_also = 5;
    const std::vector<Area>& areas = outcome_.request.areas;
    if (!areas.empty() && std::ranges::count(areas, exhibit.fault.area) == 0) {
        exhibit.fault.area = draft.area;
    }
    const Step culprit = exhibit.asked.steps[exhibit.fault.culprit];
    const auto same = std::ranges::find_if(entries_, [&](const Entry& entry) {
        const Fault& known = entry.exhibit.fault;
        const bool same_loss = exhibit.deviation.lost() && exhibit.deviation.kind == entry.exhibit.deviation.kind &&
                               !entry.exhibit.asked.steps[known.culprit].forbidden() && entry.matches(culprit, true);
        return known.key == exhibit.fault.key || same_loss ||
               (known.bad_byte && !exhibit.deviation.bytes.empty() && exhibit.asked.largest_bytes > *known.bad_byte);
    });
    if (same != entries_.end()) {
        ++same->cases;
        if (!same->exhibit.fault.bad_byte) {
            same->learn(culprit);
        }
        if (same->also.size() < max_also) {
            same->also.push_back(fmt::format("{}: {}", area_name(draft.area), draft.title));
        }
        // A crash on a legal call makes the stronger report.
        if (const Exhibit& old = same->exhibit;
            old.asked.steps[old.fault.culprit].forbidden() && !culprit.forbidden() && !same->proof) {
            same->exhibit = std::move(exhibit);
        }
        publish(static_cast<std::size_t>(same - entries_.begin()));
        return true;
    }

    Entry& entry = entries_.emplace_back(Entry{std::move(exhibit)});
    entry.learn(culprit);
    try {
        if (entry.exhibit.deviation.kind == Finding::Kind::hang && !refine(entry, Clock::time_point::max())) {
            entries_.pop_back();
            return false;
        }
    } catch (const Interrupted&) {
        publish(entries_.size() - 1);
        throw;
    }
    publish(entries_.size() - 1);
    return true;
}

std::optional<std::string> Docket::next_rough() const {
    const auto rough = std::ranges::find_if(entries_, [](const Entry& entry) { return !entry.proof; });
    return rough == entries_.end()
               ? std::nullopt
               : std::optional(outcome_.findings[static_cast<std::size_t>(rough - entries_.begin())].name);
}

void Docket::refine_next(Clock::time_point deadline) {
    const auto is_rough = [](const Entry& entry) { return !entry.proof; };
    const auto rough = std::ranges::find_if(entries_, is_rough);
    refine(*rough, Clock::now() + (deadline - Clock::now()) / (std::ranges::count_if(entries_, is_rough) + 1));
    publish(static_cast<std::size_t>(rough - entries_.begin()));
}

bool Docket::refine(Entry& entry, Clock::time_point until) {
    const bool hangs = entry.exhibit.deviation.kind == Finding::Kind::hang;
    Exhibit small = shrink(link_, blank_, entry.exhibit, until);
    small.fault.area = entry.exhibit.fault.area;
    if (small.fault.bad_bit) {
        probe_bit(link_, small.fault);
    }
    // The least form first. A legal call may fail by a race, so it is tried twice, and more if it comes and goes.
    const int enough = hangs || small.asked.steps[small.deviation.step].forbidden() ? 1 : 2, most = hangs ? 1 : 5;
    Script tried;
    for (const auto& [exhibit, narrow] : {std::pair(&small, true), {&small, false}, {&entry.exhibit, false}}) {
        Proof proof = prove(blank_, *exhibit, narrow);
        if (proof.script == std::exchange(tried, proof.script)) {
            continue;
        }
        int tries = 0, shown = 0;
        while (tries < most && (tries < enough || shown < tries)) {
            ++tries;
            shown += fails_at(link_, proof.script, proof.failing, exhibit->asked) ? 1 : 0;
        }
        if (shown != 0) {
            entry.exhibit = Exhibit(*exhibit);
            entry.proof = std::move(proof);
            entry.confirmation =
                shown == tries ? "" : fmt::format("It showed in {} of {} fresh workers.", shown, tries);
            return true;
        }
    }
    entry.proof = prove(blank_, entry.exhibit, false);
    entry.confirmation =
        fmt::format("It showed in none of {} fresh workers: it is rare, or needs what ran before it.", most);
    return false;
}

void Docket::publish(std::size_t index) {
    const Entry& entry = entries_[index];
    Finding finding = write_up(entry.exhibit, entry.proof ? *entry.proof : prove(blank_, entry.exhibit, false),
                               outcome_.device, index);
    finding.cases = entry.cases;
    finding.also = entry.also;
    if (entry.calls.size() > 1 && !entry.exhibit.deviation.lost()) {
        finding.notes.push_back(
            fmt::format("It shows in {}.", join(std::vector(entry.calls.begin(), entry.calls.end()), ", ")));
    }
    if (!entry.confirmation.empty()) {
        finding.notes.push_back(entry.confirmation);
    }
    outcome_.findings.resize(entries_.size());
    outcome_.findings[index] = std::move(finding);
    if (listener_.found) {
        listener_.found(index, outcome_.findings[index]);
    }
}

} // namespace bufscope::check
