#include "capture/summary.hpp"

#include "capture/collisions.hpp"
#include "capture/data_flow.hpp"
#include "capture/snapshot.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include <csignal>
#include <cstring>

namespace bufscope::capture {
namespace {

void add_once(std::vector<std::string>& list, const std::string& text) {
    constexpr std::size_t most = 100;
    if (list.size() < most && std::ranges::find(list, text) == list.end()) {
        list.push_back(text);
    }
}

bool is_crash(std::uint64_t signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGILL || signal == SIGFPE ||
           signal == SIGTRAP;
}

std::string signal_text(std::uint64_t signal) {
    return fmt::format("signal {} ({})", signal, strsignal(static_cast<int>(signal)));
}

} // namespace

class Analysis::ProcessAnalysis {
public:
    explicit ProcessAnalysis(Summary& totals) : totals_(totals) {}

    void add(const Event& event) {
        const bool releases = std::holds_alternative<Release>(event);
        if (!releases) {
            objects.add(event);
        }
        std::visit([this](const auto& held) { this->see(held); }, event);
        collisions_.add(event);
        if (releases) {
            objects.add(event);
        }
    }

    Objects objects;
    FindingSet findings{objects};
    std::map<Id, Summary::KernelTotal> kernels;
    std::optional<ProcessEnd> end;

    /// How it died, which depends on how the program ended.
    std::optional<Finding> fate(const Ending& ending) const {
        constexpr std::uint64_t long_call_ns = 2'000'000'000;
        if (!end) {
            return std::nullopt;
        }
        const auto longest = std::ranges::max_element(end->in_flight, {}, &ProcessEnd::InFlight::waited_ns);
        const bool in_call = longest != end->in_flight.end();
        // Only a process's parent learns its signal. A shell passes it on in its own status.
        const std::uint64_t signal = end->signal != 0                          ? end->signal
                                     : !end->clean && ending.exit_status > 128 ? ending.exit_status - 128
                                                                               : 0;
        const bool hung =
            !is_crash(signal) && in_call && !end->clean && (ending.timed_out || longest->waited_ns >= long_call_ns);
        if (!hung && !is_crash(end->signal) && !(is_crash(signal) && (in_call || !running_.empty()))) {
            return std::nullopt;
        }
        const Running* launch = running_.empty() ? nullptr : &running_.begin()->second;
        const Id kernel = in_call && longest->kernel != 0 ? longest->kernel : launch != nullptr ? launch->kernel : 0;
        const Id stack = in_call && longest->stack != 0 ? longest->stack : launch != nullptr ? launch->stack : 0;
        Finding finding{.kind = hung ? Finding::Kind::hang : Finding::Kind::crash,
                        .count = 1,
                        .time_ns = hung ? longest->waited_ns : 0,
                        .kernel = objects.kernel(kernel).name,
                        .stack = objects.stack(stack != 0 ? stack : last_call_.stack),
                        .other_stack = objects.stack(launch != nullptr ? launch->stack : 0),
                        .work = objects.last_work};
        if (hung) {
            finding.summary = fmt::format("{} had not returned after {}", objects.name(longest->function),
                                          format_duration(static_cast<double>(longest->waited_ns)));
        } else {
            finding.summary = fmt::format("the process died of {} {}", signal_text(signal),
                                          in_call ? "in " + objects.name(longest->function)
                                          : last_call_.function != 0
                                              ? "outside the driver's calls, after " + objects.name(last_call_.function)
                                              : "outside the driver's calls");
        }
        if (launch != nullptr) {
            finding.summary +=
                fmt::format("; kernel {} from {} had not been seen to end", objects.kernel(launch->kernel).name,
                            place_text(objects.stack(launch->stack)));
        }
        return finding;
    }

private:
    struct Running {
        Id kernel = 0, stack = 0;
    };

    void called(const Call& call) {
        objects.name(call.function);
        objects.frames_of(call.stack);
        last_call_ = call.stack != 0 ? call : last_call_;
        ++totals_.calls;
    }

    void follow_order() {
        collisions_.gates_are_open = closed_gates_ == 0;
        flow_.order_is_known = closed_gates_ == 0 && collisions_.sees_all_calls;
    }

    template <class Other>
    void see(const Other& /*other*/) {}

    void see(const Device& device) { add_once(totals_.devices, device.name); }
    void see(const Wait& wait) { called(wait.call); }

    void see(const Memory& memory) {
        called(memory.call);
        if (is_allocation(memory)) {
            ++totals_.allocations;
            totals_.peak_bytes = std::max(totals_.peak_bytes, held_bytes_ += memory.bytes);
        }
        flow_.add(memory);
    }

    void see(const Release& release) {
        called(release.call);
        if (const Memory* memory = objects.memory(release.memory); memory != nullptr && is_allocation(*memory)) {
            held_bytes_ -= memory->bytes;
        }
        flow_.add(release);
    }

    void see(const Work& work) {
        called(work.call);
        if (work.act == Work::Act::launch) {
            ++totals_.launches;
            Summary::KernelTotal& total = kernels[work.kernel];
            if (total.launches++ == 0) {
                total.name = objects.kernel(work.kernel).name;
            }
            running_.emplace_hint(running_.end(), objects.last_work, Running{work.kernel, work.call.stack});
        } else if ((work.act == Work::Act::write || work.act == Work::Act::read) && !work.uses.empty()) {
            const Footprint& bytes = work.uses[0].span.footprint;
            (work.act == Work::Act::write ? totals_.written_bytes : totals_.read_bytes) += bytes.bytes * bytes.runs();
        }
        flow_.add(work);
    }

    void see(const Gate& gate) {
        called(gate.call);
        ++closed_gates_;
        follow_order();
    }

    void see(const OpenGate& opened) {
        called(opened.call);
        --closed_gates_;
        follow_order();
    }

    void see(const Ended& ended) {
        const auto launch = running_.extract(ended.work.value);
        const Running own = launch ? launch.mapped() : Running{};
        if (launch) {
            kernels[own.kernel].device_ns += ended.duration_ns;
        }
        if (ended.failure != 0) {
            findings.add(
                {.kind = Finding::Kind::failed_call, .stack = own.stack, .kernel = own.kernel, .detail = ended.failure},
                [&] {
                    return fmt::format("{} ended with {}", launch ? findings.subject(0, own.kernel) : "a command",
                                       objects.name(ended.failure));
                });
        }
        flow_.add(ended);
    }

    void see(const Failed& failed) {
        called(failed.call);
        findings.add({.kind = failed.out_of_memory ? Finding::Kind::out_of_memory : Finding::Kind::failed_call,
                      .stack = failed.call.stack,
                      .bytes = failed.bytes,
                      .time_ns = failed.call.duration_ns,
                      .kernel = failed.kernel,
                      .detail = failed.status},
                     [&] {
                         return fmt::format(
                             "{}{}{} returned {}{}", objects.name(failed.call.function),
                             failed.kernel != 0 ? " for " + findings.subject(0, failed.kernel) : "",
                             failed.bytes != 0 ? " of " + format_bytes(failed.bytes) : "", objects.name(failed.status),
                             failed.out_of_memory ? ", while the process held " + format_bytes(held_bytes_) : "");
                     });
    }

    void see(const Misuse& misuse) {
        const bool released = misuse.sort == Misuse::Sort::released_memory;
        findings.add({.kind = released ? Finding::Kind::use_after_free : Finding::Kind::race,
                      .stack = misuse.call.stack,
                      .bytes = misuse.bytes,
                      .kernel = misuse.kernel,
                      .other_stack = misuse.release_stack},
                     [&] {
                         const std::string& function = objects.name(misuse.call.function);
                         return released
                                    ? fmt::format("{} uses memory that was released at {}", function,
                                                  place_text(objects.stack(misuse.release_stack)))
                                    : function + " does not block, and the host changed its bytes before it had ended";
                     });
    }

    void see(const NanCheck& check) {
        ++totals_.nan_checks;
        const Kernel& kernel = objects.kernel(check.kernel);
        if (check.inherited && check.count == 0 && !has_nan_ && !std::exchange(told_of_inherited_nan_, true)) {
            add_once(totals_.gaps, fmt::format("kernel {} at {} made NaNs from inputs that already had some",
                                               kernel.name, place_text(objects.stack(check.stack))));
        }
        if (check.count == 0 || std::exchange(has_nan_, true)) {
            return;
        }
        findings.add(
            {.kind = Finding::Kind::nan, .stack = check.stack, .kernel = check.kernel, .work = check.work.value}, [&] {
                const std::string name =
                    check.argument < kernel.parameters.size() ? kernel.parameters[check.argument].name : "";
                return fmt::format("kernel {} wrote {} to {}, and its inputs had none{}", kernel.name,
                                   counted(check.count, "NaN"), name,
                                   check.first ? fmt::format("; the first is value {}", *check.first) : "");
            });
    }

    void see(const Gap& gap) {
        add_once(totals_.gaps, gap.reason);
        totals_.hides_calls = totals_.hides_calls || gap.hides_calls;
        totals_.contents_at_limit = totals_.contents_at_limit || gap.at_limit;
        collisions_.sees_all_calls = collisions_.sees_all_calls && !gap.hides_calls;
        follow_order();
    }

    void see(const ProcessEnd& last) {
        for (const ProcessEnd::InFlight& call : last.in_flight) {
            objects.name(call.function);
            objects.stack(call.stack);
            objects.kernel(call.kernel);
        }
        end = last;
        flow_.add(last);
    }

    Summary& totals_;
    DataFlow flow_{objects, findings};
    Collisions collisions_{objects, findings};
    std::map<Id, Running> running_; ///< The launches that have not been seen to end.
    Call last_call_;
    bool has_nan_ = false, told_of_inherited_nan_ = false;
    std::uint64_t held_bytes_ = 0, closed_gates_ = 0;
};

Analysis::Analysis() = default;
Analysis::~Analysis() = default;

void Analysis::add(std::size_t process, const Event& event) {
    while (processes_.size() <= process) {
        processes_.push_back(std::make_unique<ProcessAnalysis>(totals_));
    }
    processes_[process]->add(event);
}

const Objects& Analysis::objects(std::size_t process) const {
    return processes_.at(process)->objects;
}

Summary Analysis::summary(const FileReader& file) const {
    Summary all = totals_;
    all.settings = file.settings();
    all.ending = file.ending();
    all.processes = processes_.size();
    std::map<std::string, Summary::KernelTotal> kernels;
    // Stacks that differ only in their addresses are one place, as in an unrolled loop or in several processes.
    std::map<std::tuple<Finding::Kind, std::string, std::string>, Finding> groups;
    for (std::size_t i = 0; i < processes_.size(); ++i) {
        std::vector<Finding> found = processes_[i]->findings.list();
        if (std::optional<Finding> fate = processes_[i]->fate(all.ending.value_or(Ending{}))) {
            found.push_back(std::move(*fate));
        }
        for (Finding& finding : found) {
            finding.process = i;
            const std::string place = place_text(finding.stack) + '\n' + place_text(finding.other_stack) +
                                      (finding.kind == Finding::Kind::failed_call ? finding.summary : "");
            if (const auto [group, added] = groups.try_emplace({finding.kind, place, finding.kernel}, finding);
                !added) {
                group->second.count += finding.count;
                group->second.bytes += finding.bytes;
                group->second.time_ns += finding.time_ns;
            }
        }
        for (const auto& [id, own] : processes_[i]->kernels) {
            Summary::KernelTotal& total = kernels[own.name];
            total = {own.name, total.launches + own.launches, total.device_ns + own.device_ns};
        }
    }
    for (auto& group : groups) {
        all.findings.push_back(std::move(group.second));
    }
    std::ranges::stable_sort(all.findings, {}, [](const Finding& each) { return std::pair(each.kind, ~each.bytes); });
    for (auto& kernel : kernels) {
        all.kernels.push_back(std::move(kernel.second));
    }
    std::ranges::stable_sort(all.kernels, std::greater(), &Summary::KernelTotal::device_ns);
    return all;
}

Summary summarise(const std::filesystem::path& path) {
    const OpenedCapture opened(path);
    FileReader file(opened.path());
    Analysis analysis;
    std::string damage;
    try {
        while (file.read_chunk([&](std::size_t process, const Event& event) { analysis.add(process, event); })) {
        }
    } catch (const Error& error) {
        damage = error.what();
    }
    Summary summary = analysis.summary(file);
    summary.damage = std::move(damage);
    return summary;
}

} // namespace bufscope::capture
