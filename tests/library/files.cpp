#include <bufscope/bufscope.hpp>

using namespace bufscope;

int main() {
    const Buffer<int> values{1, 2, 3, 4, 5, 6};
    save(values.view(values.type(), {2, 3}), "values.npy", {.overwrite = true});

    const AnyBuffer stored = load("values.npy").buffer; // i32 (2, 3), on the default device.
    save(stored, "values.csv", {.overwrite = true});

    const Buffer<float> column = load<float>("values.csv", {.column = "1"}, {.on = Device::host()});
    return stored.shape().at(1) == 3 && column.to_vector() == std::vector<float>{2, 5} ? 0 : 1;
}
