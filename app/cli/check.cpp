#include "check/check.hpp"
#include "cli.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "long_work.hpp"
#include "output.hpp"

#include <CLI/CLI.hpp>
#include <unistd.h>

#include <thread>

namespace bufscope::cli {
namespace {

struct CheckArguments {
    check::Request request;
    double seconds = std::chrono::duration<double>(request.time).count();
    std::vector<std::string> areas;
    std::string script, out;
};

Json path_or_null(const std::filesystem::path& path) {
    return path.empty() ? Json() : Json(path.string());
}

Json outcome_json(const check::Outcome& outcome, const check::Written& written) {
    Json findings = Json::array(), areas = Json::array();
    for (std::size_t i = 0; i < outcome.findings.size(); ++i) {
        const check::Finding& finding = outcome.findings[i];
        findings.push_back({{"area", check::area_name(finding.area)},
                            {"kind", check::kind_name(finding.kind)},
                            {"summary", finding.summary},
                            {"expected", finding.expected},
                            {"actual", finding.actual},
                            {"diagnosis", finding.diagnosis},
                            {"rule", finding.rule},
                            {"cases", finding.cases},
                            {"notes", finding.notes},
                            {"script", path_or_null(written.findings[i].script)},
                            {"reproducer", path_or_null(written.findings[i].reproducer)}});
    }
    for (const check::Tally& tally : outcome.tallies) {
        areas.push_back({{"area", check::area_name(tally.area)},
                         {"passed", tally.passed},
                         {"failed", tally.failed},
                         {"skipped", tally.skipped}});
    }
    return {{"format", 1},
            {"device", outcome.device.id},
            {"seed", outcome.request.seed},
            {"complete", outcome.end == check::Outcome::End::complete},
            {"cases", outcome.cases},
            {"sequences", outcome.sequences},
            {"areas", areas},
            {"findings", findings},
            {"notes", outcome.notes},
            {"report", path_or_null(written.report)}};
}

void print_outcome(const check::Outcome& outcome, const check::Written& written) {
    fmt::print("{} ({}), held to {}\n", outcome.device.id, outcome.device.name, outcome.specification);
    if (outcome.request.script.empty()) {
        fmt::print("\n{:<12}{:>8}{:>8}{:>9}{:>10}\n", "area", "passed", "failed", "skipped", "findings");
        for (const check::Tally& tally : outcome.tallies) {
            fmt::print("{:<12}{:>8}{:>8}{:>9}{:>10}\n", check::area_name(tally.area), tally.passed, tally.failed,
                       tally.skipped, tally.findings);
        }
    }
    for (const check::Finding& finding : outcome.findings) {
        fmt::print("\n{}: {}\n  expected   {}\n  actual     {}\n", finding.name, finding.summary, finding.expected,
                   finding.actual);
        if (!finding.diagnosis.empty()) {
            fmt::print("  diagnosis  {}\n", finding.diagnosis);
        }
        fmt::print("  rule       {}\n", finding.rule);
        for (const std::string& note : finding.notes) {
            fmt::print("  note       {}\n", note);
        }
    }
    fmt::print("\n");
    for (const std::string& note : outcome.notes) {
        fmt::print("{}\n", note);
    }
    fmt::print("{}{}\n", check::verdict(outcome),
               written.report.empty() ? "" : ". The report is " + written.report.string());
}

void run_check(const Options& options, CheckArguments arguments, Verdict& verdict) {
    using std::chrono::milliseconds;
    const auto start = std::chrono::steady_clock::now();
    check::Request& request = arguments.request;
    request.device = options.device;
    request.script = arguments.script;
    request.time = std::chrono::ceil<milliseconds>(std::chrono::duration<double>(arguments.seconds));
    std::ranges::transform(arguments.areas, std::back_inserter(request.areas), check::parse_area);
    const std::filesystem::path script = arguments.script,
                                folder = arguments.out.empty() ? "bufscope-check" : arguments.out;
    if (std::error_code unknown; script.filename().string().starts_with("01-") &&
                                 std::filesystem::equivalent(folder / script.filename(), script, unknown)) {
        refuse(ErrorCode::bad_file, "a finding would replace {}: give --out another folder", quote(arguments.script));
    }
    // A folder that cannot be written is better known now than after the run.
    if (!arguments.out.empty()) {
        if (std::error_code error; (!std::filesystem::create_directories(arguments.out, error) && error) ||
                                   access(arguments.out.c_str(), W_OK) != 0) {
            refuse(ErrorCode::bad_file, "cannot write to the folder {}: {}", quote(arguments.out),
                   error ? error.message() : std::strerror(errno));
        }
    }
    WorkerSettings settings = options.worker;
    settings.discovery_timeout =
        std::min(settings.discovery_timeout, std::max(request.time / 2, std::min(request.time, milliseconds(2000))));
    const Discovery discovery = discover(settings);
    request.time = std::max(milliseconds(1),
                            request.time - std::chrono::ceil<milliseconds>(std::chrono::steady_clock::now() - start));

    check::Listener listener;
    listener.progress = [](const check::Progress& progress) {
        show_progress(
            progress.fraction < 1 ? fmt::format("{:3.0f}%  {:.70}", 100 * progress.fraction, progress.activity) : "");
    };
    catch_interrupt();
    const std::stop_source stop;
    const std::jthread watcher([&stop](const std::stop_token& done) {
        while (!done.stop_requested() && !interrupted()) {
            rest(milliseconds(100));
        }
        std::stop_source(stop).request_stop();
    });
    const check::Outcome outcome = check::run(settings, discovery, request, listener, stop.get_token());
    const check::Written written =
        arguments.out.empty() && outcome.findings.empty() ? check::Written() : check::write_folder(outcome, folder);
    if (!written.older.empty()) {
        fmt::print(stderr, "warning: {} still holds findings of an earlier run: {}\n", quote(folder.string()),
                   join(written.older, ", "));
    }
    if (options.json) {
        fmt::print("{}\n", json_text(outcome_json(outcome, written)));
    } else {
        print_outcome(outcome, written);
    }
    if (!outcome.findings.empty()) {
        verdict.found();
    }
    if (interrupted()) {
        verdict.fail(interruption());
    } else if (outcome.end == check::Outcome::End::cancelled && outcome.findings.empty()) {
        verdict.fail({ErrorCode::crashed, "the check could not go on"});
    }
}

} // namespace

CLI::Validator seconds_validator() {
    const auto fault = [](const std::string& text) {
        const double seconds = std::strtod(text.c_str(), nullptr);
        return seconds >= 0.001 && seconds <= 1e6 ? "" : "it takes a number of seconds from 0.001 to 1000000";
    };
    return {fault, ""};
}

Action check_command(CLI::App& command) {
    const auto arguments = std::make_shared<CheckArguments>();
    check::Request& request = arguments->request;
    CLI::Option* script =
        command.add_option("SCRIPT", arguments->script, "Your own script, to run instead of the cases");
    command.add_option("--against", request.against, "Compare the script's bytes with this device's, not the model's")
        ->type_name("DEVICE")
        ->needs(script);
    command.add_option("--seconds", arguments->seconds, "Bounds the whole run")
        ->check(seconds_validator())
        ->capture_default_str();
    command.add_option("--seed", request.seed, "Of the random sequences")
        ->check(CLI::NonNegativeNumber)
        ->capture_default_str();
    command.add_option("--sequences", request.sequences, "How many random sequences follow the systematic cases")
        ->check(CLI::Range(0, 1000000000))
        ->capture_default_str()
        ->excludes(script);
    command.add_option("--area", arguments->areas, "Only these, such as fill,rect")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->excludes(script);
    command.add_flag("--large", request.large, "Add the 2 GiB and 4 GiB boundaries")->excludes(script);
    command
        .add_option("--out", arguments->out, "The folder for the report. Else ./bufscope-check, if there are findings")
        ->type_name("DIR");
    return [arguments](const Options& options, Verdict& verdict) { run_check(options, *arguments, verdict); };
}

} // namespace bufscope::cli
