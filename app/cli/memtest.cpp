#include "report/memtest.hpp"
#include "cli.hpp"
#include "core/amount.hpp"
#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "core/memtest_names.hpp"
#include "core/text.hpp"
#include "long_work.hpp"

#include <CLI/CLI.hpp>

namespace bufscope::cli {
namespace {

struct MemtestOptions {
    MemtestRequest request;
    std::optional<std::string> size, passes, seed;
    bool loop = false;
};

constexpr std::size_t printed_records = 20;

MemtestRequest memtest_request(const MemtestOptions& given) {
    MemtestRequest request = given.request;
    request.bytes = given.size ? std::optional(Amount::parse(*given.size).number) : std::nullopt;
    request.seed = given.seed ? std::optional(parse_count(*given.seed)) : std::nullopt;
    request.passes = given.loop ? 0 : parse_count(given.passes.value_or("1"));
    if (request.passes == 0 && !given.loop) {
        refuse(ErrorCode::bad_value, "--passes takes 1 or more; --loop goes on until Ctrl+C");
    }
    requested_tests(request);
    return request;
}

/// A terminal gets a line that is rewritten, and a log one for each pass and for the first error.
void show_memtest_progress(const MemtestUpdate& before, const MemtestUpdate& now, bool many_passes) {
    const bool shown =
        show_progress(fmt::format("Pass {}: {:.0f}%, {}, {}  (Ctrl+C keeps what is done)", now.passes + 1,
                                  100 * now.share, now.activity, counted(now.errors, "error")));
    if (!shown && now.state == MemtestUpdate::State::running && many_passes &&
        (now.passes != before.passes || (before.errors == 0 && now.errors != 0))) {
        fmt::print(stderr, "{} done, {}\n", counted(now.passes, "pass", "passes"), counted(now.errors, "error"));
    }
}

/// `result` is the last that the worker told, however it ended.
std::optional<Failure> memtest_in_worker(const Options& options, MemtestRequest request, MemtestUpdate& result) {
    const Discovery discovery = discover(options.worker);
    request.device = starting_device(discovery.catalog, options.device).id;
    catch_interrupt();
    std::promise<std::optional<Failure>> outcome;
    std::future<std::optional<Failure>> answer = outcome.get_future();
    Client client(options.worker, discovery, request.device, {});
    const RequestId id = client.memtest(
        request,
        [&](MemtestUpdate update) {
            show_memtest_progress(result, update, request.passes != 1);
            result = std::move(update);
        },
        [&](std::optional<Failure> failure) { outcome.set_value(std::move(failure)); });
    return await_end(client, id, std::move(answer));
}

void run_memtest(const Options& options, const MemtestOptions& given, Verdict& verdict) {
    MemtestUpdate result;
    std::optional<Failure> failure = memtest_in_worker(options, memtest_request(given), result);
    show_progress("");
    // A batch system signals the worker too, whose death is then no fault of the driver's.
    const bool cancelled = failure && interrupted();
    if (result.state == MemtestUpdate::State::running) {
        result.state = cancelled ? MemtestUpdate::State::cancelled : MemtestUpdate::State::failed;
    }
    if (failure && !cancelled && options.json) {
        result.notes.push_back(failure->message);
    }
    if (result.bytes != 0) {
        fmt::print("{}", options.json ? report::memtest_json(result) : report::memtest_text(result, printed_records));
    }
    if (report::has_faults(result)) {
        verdict.found();
    }
    // Ctrl+C is how a loop ends.
    if (failure && !(cancelled && given.loop && result.passes != 0)) {
        verdict.fail(cancelled ? interruption() : *failure);
    }
}

} // namespace

Action memtest_command(CLI::App& command) {
    const auto given = std::make_shared<MemtestOptions>();
    command.add_option("--size", given->size, "Such as 4GiB. Else most of the free memory")->type_name("BYTES");
    auto* passes =
        command.add_option("--passes", given->passes, "How often to run the tests. Else once")->type_name("N");
    command.add_flag("--loop", given->loop, "Run them until Ctrl+C")->excludes(passes);
    command.add_option("--tests", given->request.tests, "Of those below, such as random,transfer. Else all")
        ->delimiter(',')
        ->type_name("NAMES");
    command.add_flag("--stop-at-error", given->request.stop_at_error,
                     "Stop at the first error, and look for its cause");
    command.add_option("--fade", given->request.fade_seconds, "How long bit-fade leaves each pattern alone")
        ->type_name("SECONDS")
        ->capture_default_str();
    command.add_option("--seed", given->seed, "Repeat the patterns of an earlier run")->type_name("N");
    std::string tests = "Tests:\n";
    for (const MemoryTestInfo& test : memory_tests()) {
        tests += fmt::format("  {:<18} {}\n", test.name, test.purpose);
    }
    command.footer(tests + "\n" + command.get_footer());
    return [given](const Options& options, Verdict& verdict) { run_memtest(options, *given, verdict); };
}

} // namespace bufscope::cli
