// The subcommands of bufscope-cli. Each returns the exit status.
#pragma once

#include "worker/client.hpp"

namespace bufscope::cli {

struct Options {
    WorkerSettings worker;
    std::string device;
    bool json = false;
};

struct BenchOptions {
    std::vector<std::string> experiments, sizes, series, outputs;
    std::optional<std::string> baseline;
    bool overwrite = false;
};

int list_devices(const Options& options);
int run_script(const Options& options, const std::string& path, bool show_calls);
int run_bench(const Options& options, const BenchOptions& bench);
/// The experiments and their questions, for `bench --help`.
std::string experiments_help();

/// Prints the failure on standard error, and gives its exit status.
int complain(const Failure& failure, std::string_view where = "");

} // namespace bufscope::cli
