// An endless script of mixed commands, and what they must leave in its buffers.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace bufscope::soak {

class Workload {
public:
    using Lines = std::vector<std::string>;
    /// Of u32. The second is pitched, the third has guards, and the last is on the host.
    static constexpr std::array<const char*, 4> names{"a", "b", "c", "h"};

    /// `elements` is a multiple of 16. Kernels need a device that builds OpenCL C or CUDA.
    Workload(std::uint64_t seed, std::size_t elements, bool kernels);

    Lines setup();
    /// A few lines that all succeed, and leave no name, mapping or work behind.
    Lines episode();
    /// What each buffer holds after the lines that have been given out.
    std::array<std::vector<std::uint32_t>, names.size()> contents;

private:
    struct Part {
        std::string text;
        std::span<std::uint32_t> values;
    };

    std::size_t below(std::size_t end) { return random_() % end; }
    Part part_of(std::size_t buffer, std::size_t count);
    std::string fill(const std::string& range, std::span<std::uint32_t> values);
    std::string copy(const Part& source, const Part& target) const;

    std::mt19937_64 random_;
    std::size_t elements_;
    bool kernels_;
    std::uint64_t serial_ = 0;
};

} // namespace bufscope::soak
