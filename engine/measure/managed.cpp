// Managed memory going to the device and back, by page faults and by prefetching.
#include "core/errors.hpp"
#include "measure/data.hpp"
#include "measure/series.hpp"

namespace bufscope::measure {
namespace {

class Migrations : public Fixture {
public:
    enum Step : std::size_t { fault_to_device, resident, fault_to_host, prefetch_to_device, prefetch_to_host };

    using Fixture::Fixture;

    Load step(Measurement& point, Step which) {
        const std::uint64_t used = whole_units(bytes_, 4);
        if (!steps_) {
            measure(used);
        }
        bench_.take_steps(point, *steps_, {which});
        point.verified = verified_;
        point.route = which == prefetch_to_device || which == prefetch_to_host ? Route::driver : Route::kernel;
        return which == resident ? Load{Path::memory, used, 2 * used, used} : over_bus(used);
    }

private:
    void measure(std::uint64_t used) {
        const Device& device = bench_.device;
        if (!offers(device, Kind::managed)) {
            refuse(ErrorCode::unsupported, "{} has no managed memory, which needs CUDA", device.id());
        }
        bench_.require_room_to_migrate(used);
        const AnyBuffer data = *LazyBuffer(Device::host(), used, Kind::ordinary, Scalar::u64);
        const AnyBuffer buffer = *LazyBuffer(device, used, Kind::managed, Scalar::u64);
        const std::span start = host_array<const std::uint32_t>(data);
        const std::size_t page_words = Device::host().info().alignment_bytes / 4;
        std::uint64_t kernels = 0;
        const auto on_device = [&] {
            churn(buffer, 1);
            ++kernels;
        };
        // One word of each page is enough to move it, and leaves the host's own speed out. Writing it back keeps a
        // driver from leaving a copy on the device.
        const auto on_host = [&] {
            const Mapping mapping(buffer, MapMode::read_write);
            const std::span words = mapping.as<volatile std::uint32_t>();
            const ChurnResult expected(kernels);
            for (std::size_t i = 0; i < words.size(); i += page_words) {
                const std::uint32_t word = words[i];
                words[i] = word;
                verified_ = verified_ && word == expected(start[i]);
            }
        };
        const auto prefetched = [&](const Device& where, const std::function<void()>& use) {
            return time_ns([&] {
                prefetch(buffer, where);
                use();
            });
        };
        Steps steps = bench_.time_steps([&](bool /*warm_up*/) {
            return std::vector{time_ns(on_device), time_ns(on_device), time_ns(on_host), prefetched(device, on_device),
                               prefetched(Device::host(), on_host)};
        });
        verified_ = verified_ && words_are(buffer, [&, expected = ChurnResult(kernels)](std::uint64_t i) {
                        return expected(start[i]);
                    });
        steps_ = std::move(steps);
    }

    std::optional<Steps> steps_;
    bool verified_ = true;
};

} // namespace

SeriesList managed_series(Bench& bench, std::uint64_t bytes) {
    const auto shared = std::make_shared<Migrations>(bench, bytes);
    return {{"fault to device", measured_by(shared, &Migrations::step, Migrations::fault_to_device)},
            {"prefetch to device", measured_by(shared, &Migrations::step, Migrations::prefetch_to_device)},
            {"fault to host", measured_by(shared, &Migrations::step, Migrations::fault_to_host)},
            {"prefetch to host", measured_by(shared, &Migrations::step, Migrations::prefetch_to_host)},
            {"resident", measured_by(shared, &Migrations::step, Migrations::resident)}};
}

} // namespace bufscope::measure
