#include "cli/cli.hpp"
#include "commands/description.hpp"
#include "server/server.hpp"

#include <CLI/CLI.hpp>

#include <iostream>

namespace {

int run_program(int argc, char** argv) {
    using namespace bufscope;
    CLI::App app("Bufscope: a workbench for device memory. `bufscope` is its window.", "bufscope-cli");
    app.set_version_flag("--version", "Bufscope " BUFSCOPE_VERSION);
    app.require_subcommand(0, 1);
    app.footer("Exit status: 0 fine; 1 a finding; 2 bad input or a refusal; 3 the driver crashed or hung.");

    cli::Options options;
    options.worker.program = std::filesystem::read_symlink("/proc/self/exe");
    double timeout = std::chrono::duration<double>(options.worker.timeout).count();
    const auto with_common_options = [&](CLI::App* command) {
        command->add_option("--device", options.device,
                            "host, cuda:0, opencl:pocl, gpu… Else $BUFSCOPE_DEVICE, gpu or host");
        command->add_option("--timeout", timeout, "Seconds without progress after which a driver counts as hung")
            ->check(CLI::Range(0.001, 1e7))
            ->capture_default_str();
        command->add_flag("--json", options.json, "Print JSON");
        return command;
    };
    with_common_options(&app);
    const CLI::App* devices = with_common_options(app.add_subcommand("devices", "List platforms and devices"));

    std::string script;
    bool show_calls = false;
    CLI::App* run = with_common_options(app.add_subcommand("run", "Run a script, and stop at its first failure"));
    run->add_option("SCRIPT", script, "A .bufscope file, or - for standard input")->required();
    run->add_flag("--calls", show_calls, "Show every driver call");

    cli::BenchOptions measuring;
    CLI::App* bench = with_common_options(app.add_subcommand("bench", "Measure a device"));
    bench->add_option("EXPERIMENT", measuring.experiments, "Of those below, or all. Else the baseline's, or transfer");
    bench->add_option("--sizes", measuring.sizes, "Such as 4KiB,1GiB. Else the baseline's, or a sweep")
        ->delimiter(',')
        ->allow_extra_args(false);
    bench->add_option("--series", measuring.series, "Only the series whose names contain one of these: write,copy")
        ->delimiter(',')
        ->allow_extra_args(false);
    bench->add_option("--baseline", measuring.baseline, "Exit with 1 if slower than this report beyond the noise")
        ->type_name("FILE");
    bench->add_option("--out", measuring.outputs, "Also write a .json, .csv, .html or .svg file. May be repeated")
        ->type_name("FILE")
        ->allow_extra_args(false);
    bench->add_flag("--overwrite", measuring.overwrite, "Let --out replace a file");
    bench->footer(cli::experiments_help() + "\n" + app.get_footer());

    const CLI::App* commands = app.add_subcommand("commands", "Print the reference of script commands");
    const CLI::App* worker =
        app.add_subcommand("worker", "Serve a window or a command line on standard input and output");

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 2;
    }
    options.worker.timeout = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(timeout));
    if (worker->parsed()) {
        serve_worker();
    }
    if (commands->parsed()) {
        std::cout << reference_markdown();
        return 0;
    }
    if (devices->parsed()) {
        return cli::list_devices(options);
    }
    if (run->parsed()) {
        return cli::run_script(options, script, show_calls);
    }
    if (bench->parsed()) {
        return cli::run_bench(options, measuring);
    }
    std::cerr << app.help();
    return 2;
}

} // namespace

int main(int argc, char** argv) {
    try {
        return run_program(argc, argv);
    } catch (const bufscope::Error& error) {
        return bufscope::cli::complain({error.code(), error.what(), error.native()});
    } catch (const std::exception& error) {
        return bufscope::cli::complain({bufscope::ErrorCode::bad_file, error.what()});
    }
}
