#include <bufscope/bufscope.hpp>

using namespace bufscope;

int main() try {
    const Buffer<float> back = Buffer<float>{1, 2, 3}.to_gpu().to_cpu();

    const Buffer<int> whole(8, {.on = Device::gpu()});
    whole.fill(-1);
    const Copied first = copy(back, whole); // Converts, and returns the end of what it wrote.
    copy(back, whole.slice(first.end, 3));
    return whole.to_vector() == std::vector{1, 2, 3, 1, 2, 3, -1, -1} ? 0 : 1;
} catch (const Error& error) {
    return error.code() == ErrorCode::no_such_device ? 77 : 1;
}
