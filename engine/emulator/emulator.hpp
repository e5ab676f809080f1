// Runs a CUDA or OpenCL kernel on the CPU, a warp at a time. Clang compiles it without optimising, so each access in
// the source is still there to be counted, and no address that the kernel computes can reach the process's own memory.
#pragma once

#include "core/simulation.hpp"

#include <bufscope/kernel_facts.hpp>
#include <bufscope/options.hpp>

#include <functional>
#include <memory>
#include <mutex>
#include <span>

namespace bufscope::emulator {

struct Program;

/// The most that any current GPU allows.
inline constexpr std::uint64_t max_group_threads = 1024, max_local_bytes = 227 << 10;

/// Bytes that one or more arguments point into.
struct Storage {
    std::uint64_t bytes = 0;
    std::uint64_t address = 0; ///< Only its alignment matters.
    std::byte* data = nullptr; ///< For a launch.
    /// For a simulation, which copies only the pages that the kernel touches.
    std::function<void(std::uint64_t offset_bytes, std::span<std::byte> target)> read = nullptr;
};

struct Argument {
    std::vector<std::byte> value = {};
    std::optional<std::size_t> storage = {}; ///< Set for a buffer.
    std::uint64_t offset_bytes = 0;
    std::uint64_t bytes = 0; ///< Of a buffer, or of local memory.
    bool read_only = false;
    // For messages and pictures:
    std::string name = {};
    Type type = {};
    std::vector<std::uint64_t> shape = {};
};

/// It has been checked against the kernel's parameters, sizes and constants.
struct Launch {
    Grid grid;
    std::vector<Storage> storages = {};
    std::vector<Argument> arguments = {};
    /// The first bytes of `__constant__` variables, by name.
    std::vector<std::pair<std::string, std::vector<std::byte>>> constants = {};
};

class Kernel {
public:
    /// `options.language` must be set. Throws `bad-file` with the log, `no-such-name` for a wrong entry, and
    /// `unsupported` without Clang or for what the emulator does not cover.
    Kernel(const std::string& source, const std::string& entry, const BuildOptions& options);
    ~Kernel();

    const std::vector<KernelParameter>& parameters() const;
    const std::string& build_log() const;
    /// Three sizes, if the source demands them.
    const std::vector<std::uint64_t>& required_group() const;
    /// Of its own arrays.
    std::uint64_t local_bytes() const;
    /// Of a `__constant__` variable; 0 if there is none of this name.
    std::uint64_t constant_bytes(const std::string& name) const;

    /// Throws `too-large` if a work-group's own variables are beyond the emulator.
    void check(const Launch& launch) const;
    /// Leaves out the accesses that are out of bounds or misaligned, and returns them.
    std::vector<Simulation::Error> launch(const Launch& launch);
    Simulation simulate(const Launch& launch, const SimulationOptions& options) const;

private:
    std::unique_ptr<const Program> program_;
    mutable std::mutex mutex_;
    /// The bytes of each of the program's arrays. As on a GPU, variables keep their values from launch to launch.
    std::vector<std::vector<std::byte>> variables_;
};

/// Why nothing can be emulated on this machine; empty if it can.
std::string obstacle();

} // namespace bufscope::emulator
