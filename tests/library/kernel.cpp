#include <bufscope/bufscope.hpp>

using namespace bufscope;

int main() try {
    const Device device = Device::find("opencl");
    const Kernel scale(device, "kernel void scale(global float* a, float k) { a[get_global_id(0)] *= k; }", "scale");

    const Buffer<float> a = Buffer<float>{1, 2, 3}.clone({.on = device, .guard_bytes = 64});
    scale.launch({a, 2.0F}, {.global = {a.size()}});
    return a.to_vector() == std::vector<float>{2, 4, 6} ? 0 : 1;
} catch (const Error& error) {
    return error.code() == ErrorCode::no_such_device ? 77 : 1;
}
