#include <bufscope/bufscope.hpp>

#include <future>

using namespace bufscope;

int main() {
    const Buffer<int> a(4), b(4); // On the default device.
    const Queue other(a.device());
    const Gate go;

    const Event filled = a.fill(5, {.blocking = false, .after = {go}});
    const Event copied = copy(a, b, {.blocking = false, .after = {filled}, .queue = other}).event;

    const auto bytes = std::make_shared<std::promise<std::uint64_t>>();
    copied.on_complete([bytes](const Event& event) { bytes->set_value(event.report().bytes); });
    go.open();
    return bytes->get_future().get() == 16 && b.to_vector() == std::vector(4, 5) ? 0 : 1;
}
