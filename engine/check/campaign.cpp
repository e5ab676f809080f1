#include "check/campaign.hpp"

#include "check/docket.hpp"
#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace bufscope::check {
namespace {

class Campaign {
public:
    explicit Campaign(Sitting& sitting)
        : sitting_(sitting), outcome_(sitting.outcome), link_(sitting.link_to(outcome_.device)),
          blank_(sitting.discovery.catalog, outcome_.device, Model::Mode::cases),
          docket_(link_, blank_, outcome_, sitting.listener) {}

    void run() {
        const Request& request = outcome_.request;
        std::vector<Area> areas;
        std::ranges::transform(outcome_.tallies, std::back_inserter(areas), &Tally::area);
        const std::vector<Draft> drafts = systematic_cases(outcome_.device, areas, request.large);
        for (const Draft& draft : drafts) {
            ++sitting_.tally(draft.area).planned;
        }
        total_ = drafts.size() + request.sequences;
        try {
            // Large cases are slow, and each harmful one that fails costs a worker, so they come last.
            std::vector<const Draft*> costly;
            for (const Draft& draft : drafts) {
                Case asked = rehearse(blank_, draft);
                if (asked.is_large() ||
                    std::ranges::any_of(asked.steps, [](const Step& step) { return step.rule->harmful; })) {
                    costly.push_back(&draft);
                } else {
                    ask(draft, std::move(asked));
                }
            }
            for (const Draft* draft : costly) {
                ask(*draft, rehearse(blank_, *draft));
            }
            refine();
            // A sequence cannot lean to an area that the device lacks.
            std::erase_if(areas,
                          [&](Area area) { return sitting_.tally(area).skipped == sitting_.tally(area).planned; });
            for (; !areas.empty() && outcome_.sequences < request.sequences; ++outcome_.sequences) {
                const Area area = areas[outcome_.sequences % areas.size()];
                const auto avoid = [&](const Step& step) {
                    return docket_.foresees_failure(step) ||
                           (step.forbidden() && std::ranges::count(areas, step.area()) == 0);
                };
                const Draft draft =
                    random_sequence(blank_, outcome_.device, area, request.seed, outcome_.sequences + 1, avoid);
                ask(draft, rehearse(blank_, draft));
                refine();
            }
        } catch (const Interrupted&) {
            if (done_ < drafts.size()) {
                outcome_.notes.push_back(fmt::format("The run ended before {} of the {} systematic cases.",
                                                     drafts.size() - done_, drafts.size()));
            }
            throw;
        }
    }

private:
    void report(std::string activity) {
        sitting_.report(std::move(activity), static_cast<double>(done_) / static_cast<double>(total_ + 1));
    }

    void refine() {
        while (const std::optional<std::string> name = docket_.next_rough()) {
            report("shrinking " + *name);
            docket_.refine_next(sitting_.deadline());
        }
    }

    void skip(Area area, const std::string& reason) {
        ++sitting_.tally(area).skipped;
        std::vector<Skip>& skips = outcome_.skips;
        const auto same =
            std::ranges::find_if(skips, [&](const Skip& skip) { return skip.area == area && skip.reason == reason; });
        ++(same != skips.end() ? *same : skips.emplace_back(Skip{area, reason})).cases;
    }

    void ask(const Draft& draft, Case asked) {
        // Finding more comes first, until only the time for shrinking is left.
        if (sitting_.deadline() - Clock::now() < outcome_.request.time / 3) {
            refine();
        }
        link_.heed_clock();
        report(draft.title.starts_with("random") ? draft.title
                                                 : fmt::format("{}: {}", area_name(draft.area), draft.title));
        if (const std::optional<std::string> known = docket_.foresees_repeat(asked); known && asked.obstacle.empty()) {
            asked.obstacle = "it would only repeat " + *known;
        }
        Trial trial = asked.obstacle.empty() ? attempt(link_, asked) : Trial{.excuse = asked.obstacle};
        ++done_;
        if (!trial.excuse.empty()) {
            return skip(draft.area, trial.excuse);
        }
        Tally& tally = sitting_.tally(draft.area);
        ++outcome_.cases;
        ++(trial.deviation ? tally.failed : tally.passed);
        if (!trial.deviation) {
            return;
        }
        Fault fault = identify(asked, *trial.deviation, docket_.distrusted());
        if (!docket_.record(draft, {std::move(asked), std::move(*trial.deviation), std::move(fault)})) {
            --tally.failed;
            --outcome_.cases;
            skip(draft.area, "it seemed to hang, but not again: the machine may be busy");
        }
    }

    Sitting& sitting_;
    Outcome& outcome_;
    Link link_;
    const Model blank_;
    Docket docket_;
    std::uint64_t done_ = 0, total_ = 0;
};

} // namespace

Tally& Sitting::tally(Area area) {
    return *std::ranges::find(outcome.tallies, area, &Tally::area);
}

void Sitting::report(std::string activity, double done) {
    if (done < 1 && Clock::now() - last_report < std::chrono::milliseconds(50)) {
        return;
    }
    last_report = Clock::now();
    for (Tally& counts : outcome.tallies) {
        // A random sequence is counted once it has ended.
        counts.planned = std::max(counts.planned, counts.passed + counts.failed + counts.skipped);
        counts.findings = static_cast<std::uint64_t>(std::ranges::count(outcome.findings, counts.area, &Finding::area));
    }
    if (listener.progress) {
        const double elapsed = std::chrono::duration<double>(last_report - start) / outcome.request.time;
        listener.progress({std::move(activity), std::min(1.0, std::max(done, elapsed)), outcome.tallies});
    }
}

void run_cases(Sitting& sitting) {
    Campaign(sitting).run();
}

Outcome run(const WorkerSettings& settings, const Discovery& discovery, const Request& request,
            const Listener& listener, const std::stop_token& stop) {
    if (request.script.empty() && !request.against.empty()) {
        refuse(ErrorCode::bad_value, "two devices are compared on a script: name one");
    }
    const DeviceInfo& device = starting_device(discovery.catalog, request.device);
    Sitting sitting{settings, discovery, listener, stop, {request, device, specification_of(device)}};
    Outcome& outcome = sitting.outcome;
    for (const Area area : all_areas) {
        if (request.areas.empty() || !request.script.empty() || std::ranges::count(request.areas, area) != 0) {
            outcome.tallies.push_back({area});
        }
    }
    try {
        request.script.empty() ? run_cases(sitting) : run_script(sitting);
    } catch (const Interrupted&) {
        outcome.end = stop.stop_requested() ? Outcome::End::cancelled : Outcome::End::out_of_time;
        if (outcome.cases == 0 && outcome.findings.empty() && !stop.stop_requested()) {
            refuse(ErrorCode::timed_out, "{} answered nothing in the {:g} s that the run had", device.id,
                   std::chrono::duration<double>(request.time).count());
        }
    } catch (const Error& error) {
        if (request.script.empty() ? outcome.cases == 0 : outcome.findings.empty() || !link_lost(settings)) {
            throw;
        }
        outcome.end = Outcome::End::cancelled;
        outcome.notes.push_back(fmt::format("The run could not go on: {}.", error.what()));
    }
    outcome.seconds = std::chrono::duration<double>(Clock::now() - sitting.start).count();
    sitting.report("done", 1);
    return std::move(outcome);
}

} // namespace bufscope::check
