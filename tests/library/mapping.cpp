#include <bufscope/bufscope.hpp>

using namespace bufscope;

int main() {
    const ObserverScope timing(std::make_shared<Observer>());

    const Buffer<float> values(2);
    {
        const Mapping mapping(values, MapMode::discard);
        mapping.as<float>()[0] = 1;
        mapping.as<float>()[1] = 2;
    }
    const Buffer<std::uint32_t> bits(values); // The same bytes.
    const Report report = bits.slice(1, 1).fill(0).report();
    return bits.to_vector()[0] == 0x3f800000 && report.host_ns > 0 ? 0 : 1;
}
