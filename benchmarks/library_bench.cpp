// What the library itself costs, on the default device. It prints one "name value" a line, for compare.sh.
#include "backends/opencl/raw.hpp"
#include "measure/bench.hpp"

#include <bufscope/bufscope.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>

namespace {

using namespace bufscope;
using Work = std::function<void()>;

double mean_ns(const Work& work, int times) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < times; ++i) {
        work();
    }
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / times;
}

/// The driver's own entry point, past Bufscope's tables.
template <class... Parameters>
auto raw(const char* library, const char* name) {
    return reinterpret_cast<int (*)(Parameters...)>(backend::SharedLibrary({library}).find(name));
}

std::map<std::string, Work> raw_cuda(const AnyBuffer& buffer, int* word) {
    const char* library = "libcuda.so.1";
    void* stream = nullptr;
    raw<void*>(library, "cuCtxSetCurrent")(buffer.device().native_context());
    raw<void**, unsigned>(library, "cuStreamCreate")(&stream, 1);
    const auto finish = raw<void*>(library, "cuStreamSynchronize");
    const auto up = raw<std::uintptr_t, void*, std::size_t, void*>(library, "cuMemcpyHtoDAsync_v2");
    const auto down = raw<void*, std::uintptr_t, std::size_t, void*>(library, "cuMemcpyDtoHAsync_v2");
    const auto set = raw<std::uintptr_t, unsigned, std::size_t, void*>(library, "cuMemsetD32Async");
    const std::uintptr_t address = buffer.native().address;
    return {{"write", [=] { up(address, word, 4, stream), finish(stream); }},
            {"read", [=] { down(word, address, 4, stream), finish(stream); }},
            {"fill", [=] { set(address, *word, 1, stream), finish(stream); }}};
}

std::map<std::string, Work> raw_opencl(const AnyBuffer& buffer, int* word) {
    using namespace backend::opencl;
    auto* context = static_cast<cl_context>(buffer.device().native_context());
    auto* queue = cl().CreateCommandQueue.create(
        context, query<cl_device_id>(cl().GetContextInfo, context, CL_CONTEXT_DEVICES), 0);
    auto* memory = static_cast<cl_mem>(buffer.native().cl_mem_handle);
    const auto finish =
        reinterpret_cast<decltype(&clFinish)>(find_function("clFinish", offsetof(cl_icd_dispatch, clFinish)));
    const auto up = reinterpret_cast<decltype(&clEnqueueWriteBuffer)>(
        find_function("clEnqueueWriteBuffer", offsetof(cl_icd_dispatch, clEnqueueWriteBuffer)));
    const auto down = reinterpret_cast<decltype(&clEnqueueReadBuffer)>(
        find_function("clEnqueueReadBuffer", offsetof(cl_icd_dispatch, clEnqueueReadBuffer)));
    const auto set = reinterpret_cast<decltype(&clEnqueueFillBuffer)>(
        find_function("clEnqueueFillBuffer", offsetof(cl_icd_dispatch, clEnqueueFillBuffer)));
    return {{"write", [=] { up(queue, memory, CL_FALSE, 0, 4, word, 0, nullptr, nullptr), finish(queue); }},
            {"read", [=] { down(queue, memory, CL_FALSE, 0, 4, word, 0, nullptr, nullptr), finish(queue); }},
            {"fill", [=] { set(queue, memory, word, 4, 0, 4, 0, nullptr, nullptr), finish(queue); }}};
}

/// Blocking 4-byte operations, in alternating rounds so that drift hits both sides alike.
void small_operations(const Device& device) {
    const Buffer<int> buffer(1);
    int word = 0x01020304;
    buffer.fill(word);
    const std::map<std::string, Work> ours{{"write", [&] { buffer.write({&word, 1}); }},
                                           {"read", [&] { buffer.read({&word, 1}); }},
                                           {"fill", [&] { buffer.fill(word); }}};
    const std::map<std::string, Work> theirs = device.info().backend == "cuda"     ? raw_cuda(buffer, &word)
                                               : device.info().backend == "opencl" ? raw_opencl(buffer, &word)
                                                                                   : std::map<std::string, Work>{};
    for (const auto& [name, work] : ours) {
        std::vector<double> library_ns, raw_ns;
        for (int round = 0; round < 41; ++round) {
            library_ns.push_back(mean_ns(work, 500));
            raw_ns.push_back(theirs.empty() ? 0 : mean_ns(theirs.at(name), 500));
        }
        fmt::print("{0}_library_ns {1:.0f}\n{0}_raw_ns {2:.0f}\n", name, measure::median(library_ns),
                   measure::median(raw_ns));
    }
}

/// `auto` over `driver` from ordinary memory, again in alternating rounds. Above 1, `auto` is the faster.
void routes_by_size() {
    constexpr std::uint64_t most = 64 << 20;
    const AnyBuffer on_device({}, {most}), on_host({}, {most}, {.on = Device::host()});
    generate(on_host.view({Scalar::u64}), Data::random);
    for (const bool writing : {true, false}) {
        for (std::uint64_t bytes = 4096; bytes <= most; bytes *= 4) {
            const AnyBuffer near = on_host.slice(0, bytes), far = on_device.slice(0, bytes);
            const auto time = [&](Route via) {
                return mean_ns([&] { writing ? write(far, near, {.via = via}) : read(far, near, {.via = via}); },
                               bytes < 1 << 20 ? 40 : 2);
            };
            std::vector<double> ratios(21);
            std::ranges::generate(ratios, [&] { return time(Route::driver) / time(Route::automatic); });
            fmt::print("{}_{}KiB_auto_over_driver {:.2f}\n", writing ? "write" : "read", bytes >> 10,
                       measure::median(ratios));
        }
    }
}

void conversion() {
    constexpr std::uint64_t bytes = 1 << 30;
    const Buffer<int> source(bytes / 4);
    const Buffer<float> target(bytes / 4);
    generate(source, Data::random);
    for (const bool converts : {false, true}) {
        const auto batch = [&] { copy(source, target, {.as_bytes = !converts, .tuning = {.repeats = 10}}); };
        std::vector<double> times(9);
        std::ranges::generate(times, [&] { return mean_ns(batch, 1) / 10; });
        fmt::print("{}_traffic_gbps {:.1f}\n", converts ? "convert" : "copy", 2 * bytes / measure::median(times));
    }
}

void fire_and_forget(const Device& device) {
    const Buffer<int> buffer(1);
    for (int tenth = 1; tenth <= 10; ++tenth) {
        mean_ns([&] { buffer.fill(tenth, {.blocking = false}); }, 100'000);
        std::uint64_t pages = 0;
        std::ifstream("/proc/self/statm") >> pages >> pages;
        if (tenth == 1 || tenth == 10) {
            fmt::print("resident_bytes_after_{}_fills {}\n", tenth * 100'000,
                       pages * Device::host().info().alignment_bytes);
        }
    }
    Queue::of(device).finish();
}

} // namespace

int main() try {
    const Device device = Device::get_default();
    small_operations(device);
    routes_by_size();
    conversion();
    fire_and_forget(device);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
