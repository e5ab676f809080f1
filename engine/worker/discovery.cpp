#include "worker/discovery.hpp"

#include "core/catalog.hpp"
#include "core/errors.hpp"
#include "worker/process.hpp"
#include "worker/vendors.hpp"

#include <future>

namespace bufscope {
namespace {

Catalog probe(const WorkerSettings& settings, const std::string& backend, const std::vector<std::string>& libraries) {
    const VendorsFolder vendors(libraries);
    WorkerProcess worker(settings.program, vendors.path());
    worker.send({1, wire::Probe{backend}});
    std::string last_call;
    try {
        for (const auto deadline = std::chrono::steady_clock::now() + settings.timeout;
             std::chrono::steady_clock::now() < deadline;) {
            for (wire::Reply& reply : worker.exchange(std::chrono::milliseconds(50))) {
                if (Catalog* catalog = std::get_if<Catalog>(&reply.body)) {
                    return std::move(*catalog);
                }
                if (const auto* calling = std::get_if<wire::Calling>(&reply.body)) {
                    last_call = "; its last driver call was " + calling->call.substr(0, calling->call.find('('));
                }
            }
        }
        refuse(ErrorCode::timed_out, "the worker gave no answer within {:g} s",
               std::chrono::duration<double>(settings.timeout).count());
    } catch (const Error& error) {
        throw Error(error.code(), fmt::format("in discovery, {}{}", error.what(), last_call));
    }
}

Catalog outcome(std::future<Catalog>& probing, const std::string& source) {
    try {
        return probing.get();
    } catch (const Error& error) {
        return {{}, {{source, error.what()}}};
    }
}

void append(Catalog& all, const Catalog& more) {
    all.devices.insert(all.devices.end(), more.devices.begin(), more.devices.end());
    all.problems.insert(all.problems.end(), more.problems.begin(), more.problems.end());
}

} // namespace

std::filesystem::path WorkerSettings::default_program() {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename("bufscope-cli");
}

Discovery discover(const WorkerSettings& settings) {
    const auto start = [&](const char* backend, std::vector<std::string> libraries) {
        return std::async(std::launch::async, probe, settings, backend, std::move(libraries));
    };
    Discovery found;
    const std::vector<std::string> libraries = installed_icds(found.catalog.problems);
    std::future<Catalog> host = start("host", {}), cuda = start("cuda", {});
    std::vector<std::future<Catalog>> opencl;
    opencl.reserve(libraries.size());
    for (const std::string& library : libraries) {
        opencl.push_back(start("opencl", {library}));
    }
    append(found.catalog, host.get());
    append(found.catalog, outcome(cuda, "CUDA"));
    for (std::size_t i = 0; i < libraries.size(); ++i) {
        const std::string source = "OpenCL " + libraries[i];
        Catalog answer = outcome(opencl[i], source);
        for (Problem& problem : answer.problems) {
            problem.source = problem.source == "OpenCL" ? source : problem.source;
        }
        if (!answer.devices.empty()) {
            found.healthy_icds.push_back(libraries[i]);
        }
        append(found.catalog, answer);
    }
    if (libraries.empty()) {
        found.catalog.problems.push_back(
            {"OpenCL", "no driver is installed. The package pocl-opencl-icd has one for any CPU"});
    }
    assign_ids(found.catalog);
    return found;
}

} // namespace bufscope
