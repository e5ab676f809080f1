// When to stop measuring.
#pragma once

#include <chrono>
#include <functional>
#include <vector>

namespace bufscope::measure {

struct Effort {
    double batch_ns = 5e6;  ///< Short operations are repeated, so that a sample lasts about this long.
    double point_ns = 4e8;  ///< Sampling ends after this long, however noisy.
    double sweep_ns = 5e10; ///< A default run starts no point that would end later than this.
};

class Stopwatch {
public:
    double elapsed_ns() const {
        return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start_).count();
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

double time_ns(const std::function<void()>& work);

double median(std::vector<double> values);

/// Takes samples until their noise is low, there are many, or the time is up, and always at least five.
std::vector<double> sample(double budget_ns, const std::function<double()>& take);

} // namespace bufscope::measure
