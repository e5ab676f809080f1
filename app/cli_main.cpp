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

    std::vector<std::string> experiments{"transfer"}, sizes;
    CLI::App* bench = with_common_options(app.add_subcommand("bench", "Measure a device"));
    bench->add_option("EXPERIMENT", experiments, "transfer: write, read, map, fill and copy by size");
    bench->add_option("--sizes", sizes, "Such as 4KiB,1GiB. Without it, a sweep")
        ->delimiter(',')
        ->allow_extra_args(false);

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
        return cli::run_bench(options, experiments, sizes);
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
