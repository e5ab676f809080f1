#include <bufscope/bufscope.hpp>

#include <cmath>

using namespace bufscope;

int main() {
    const Buffer<float> result = Buffer<float>{1, 2, NAN, 4.01F}.to(Device::get_default());
    const Buffer<double> reference{1, 2, 3, 4};

    const Statistics summary = stats(result);
    const Matches nans = find(result, NAN);
    const Matches large = find(result, {.min = 2});
    const Histogram halves = histogram(result, {.count = 2});
    const Comparison difference = compare(result, reference, {.rtol = 0.01});

    const bool right = summary.nans == 1 && summary.max == 4.01F && nans.first.at(0) == 2 && large.count == 2 &&
                       halves.counts.at(0) == 2 && difference.differing == 1 && difference.worst == 2U;
    return right ? 0 : 1;
}
