// Copies within a device: the driver's against kernels of each shape, and converting ones.
#include "measure/series.hpp"

#include <fmt/core.h>

namespace bufscope::measure {
namespace {

class Copies : public Fixture {
public:
    using Fixture::Fixture;

    Load plain(Measurement& point, const How& way) {
        return time_copy(bench_, point, *source_, target_.poisoned(), way);
    }

    Load converting(Measurement& point, Scalar from, Scalar to) {
        const std::uint64_t source_bytes = whole_units(bytes_, Type{from}.bytes());
        const std::uint64_t target_bytes = source_bytes / Type{from}.bytes() * Type{to}.bytes();
        LazyBuffer input(bench_.device, source_bytes, Kind::ordinary, from);
        const AnyBuffer source = (*input).view({from});
        const AnyBuffer target = target_.poisoned().slice_bytes(0, target_bytes);
        bench_.time(point, [&](const How& how) { return copy(source, target.view({to}), how).event.report(); });
        LazyBuffer values(Device::host(), source_bytes, Kind::ordinary, from), expected(Device::host(), target_bytes);
        copy((*values).view({from}), (*expected).view({to}));
        point.verified = same_bytes(target, *expected);
        return {Path::memory, source_bytes, source_bytes + target_bytes};
    }

private:
    LazyBuffer source_ = noise(), target_ = blank();
};

} // namespace

Load time_copy(Bench& bench, Measurement& point, const AnyBuffer& source, const AnyBuffer& target, const How& way) {
    bench.time(point, [&](How how) {
        how.via = way.via;
        how.width_bytes = way.width_bytes;
        how.items = way.items;
        return copy(source, target, how).event.report();
    });
    point.verified = same_bytes(target, source);
    return {Path::memory, point.bytes, 2 * point.bytes};
}

SeriesList copy_series(Bench& bench, std::uint64_t bytes) {
    const auto shared = std::make_shared<Copies>(bench, bytes);
    SeriesList list{{"driver", measured_by(shared, &Copies::plain, How{.via = Route::driver})},
                    {"auto", measured_by(shared, &Copies::plain, How{})}};
    for (const unsigned width : {4, 8, 16}) {
        for (const unsigned items : {1, 2, 4}) {
            const How way{.via = Route::kernel, .width_bytes = width, .items = items};
            list.push_back(
                {fmt::format("kernel width={} items={}", width, items), measured_by(shared, &Copies::plain, way)});
        }
    }
    list.push_back({"convert i32 to f32", measured_by(shared, &Copies::converting, Scalar::i32, Scalar::f32)});
    list.push_back({"convert f32 to f16", measured_by(shared, &Copies::converting, Scalar::f32, Scalar::f16)});
    return list;
}

} // namespace bufscope::measure
