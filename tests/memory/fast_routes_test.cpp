// The routes that `auto` takes for speed give the same bytes as the driver's.
#include "support/support.hpp"

#include <cstring>

namespace bufscope::test {

ON_EVERY_DEVICE(FastRoutes);

TEST_P(FastRoutes, LargeTransfersArriveWhole) {
    const std::uint64_t bytes = (is_slow() ? 1 << 20 : 41 << 20) + 13;
    std::vector<std::byte> sent(bytes + 1), received(bytes + 3);
    generate(AnyBuffer::wrap_host(std::span(sent).first(bytes / 8 * 8), {Scalar::u64}), Data::random, 1);
    const AnyBuffer whole({}, {bytes + 10}, {.on = device});
    for (const Route via : {Route::automatic, Route::staged}) {
        fill_bytes(whole, std::array{std::byte{7}});
        const Report report = write_bytes(whole.slice(5, bytes), std::span(sent).last(bytes), {.via = via}).report();
        if (via == Route::staged || is("cuda") || device.info().platform == "NVIDIA CUDA") {
            EXPECT_EQ(report.route, Route::staged);
        }
        for (const Route back : {Route::driver, via}) {
            std::memset(received.data(), 0, received.size());
            read_bytes(whole.slice(4, bytes + 2), std::span(received).last(bytes + 2), {.via = back, .blocking = false})
                .wait();
            EXPECT_EQ(std::memcmp(&received[2], &sent[1], bytes), 0);
            EXPECT_EQ(std::tie(received[0], received[1], received.back()),
                      std::tuple(std::byte{0}, std::byte{7}, std::byte{7}));
        }
    }
}

TEST_P(FastRoutes, WholeBuffersArriveWhole) {
    const std::uint64_t count = is_slow() ? 1000 : 9000001;
    const AnyBuffer sent({Scalar::u32}, {count}, {.on = Device::host()}), received = sent.clone({}, false);
    generate(sent, Data::random, 2);
    for (const Kind kind : {Kind::ordinary, Kind::svm_coarse, Kind::use_host_ptr}) {
        for (const bool writing_by_driver : {false, true}) {
            if (has(kind)) {
                const AnyBuffer whole({Scalar::u32}, {count}, {.on = device, .kind = kind});
                fill_bytes(received, std::array<std::byte, 4>{});
                write(whole, sent, {.via = writing_by_driver ? Route::driver : Route::automatic});
                read(whole, received, {.via = writing_by_driver ? Route::automatic : Route::driver});
                const auto bytes = [](const AnyBuffer& host) { return reinterpret_cast<void*>(host.native().address); };
                EXPECT_EQ(std::memcmp(bytes(sent), bytes(received), sent.size_bytes()), 0) << to_string(kind);
            }
        }
    }
}

TEST_P(FastRoutes, KernelsTakeMisalignedHostMemory) {
    if (!has(Kind::use_host_ptr)) {
        GTEST_SKIP() << "the device has no such memory";
    }
    const Buffer<float> host(1001, {.on = Device::host()});
    const AnyBuffer used({Scalar::f32}, {1000}, {.on = device, .kind = Kind::use_host_ptr}, host.slice(1, 1000));
    const std::array pattern{1.5F, 2.5F};
    fill_bytes(used, std::as_bytes(std::span(pattern)), {.via = Route::kernel});
    std::array<float, 2> last{};
    read_bytes(used.slice(998, 2), std::as_writable_bytes(std::span(last)));
    EXPECT_EQ(last, pattern);
}

TEST_P(FastRoutes, KernelsFillWithPatternsOfEveryLength) {
    const auto check_fill = [&](std::size_t length, std::uint64_t repeats, Route via) {
        const std::uint64_t lead = length % 17, bytes = length * repeats;
        std::vector<std::byte> pattern(length), found(lead + bytes + 40);
        std::ranges::generate(pattern, [next = 0]() mutable { return static_cast<std::byte>(++next); });
        const AnyBuffer whole({}, {found.size()}, {.on = device});
        write_bytes(whole, found);
        fill_bytes(whole.slice(lead, bytes), pattern, {.via = via});
        std::vector<std::byte> around(lead + 40);
        read_bytes(whole, found);
        EXPECT_EQ(std::memcmp(&found[lead], pattern.data(), length), 0) << length;
        EXPECT_EQ(std::memcmp(&found[lead], &found[lead + length], bytes - length), 0) << length;
        EXPECT_EQ(std::memcmp(found.data(), around.data(), lead), 0) << length;
        EXPECT_EQ(std::memcmp(&found[lead + bytes], around.data(), 40), 0) << length;
    };
    for (std::size_t length = 1; length <= 130; length += is_slow() ? 64 : 1) {
        check_fill(length, length % 3 == 0 ? 1 : 5000 / length, Route::kernel);
    }
    if (!is_slow()) {
        check_fill(127, 300000, Route::kernel);
        check_fill(4, 9 << 20, Route::automatic);
    }
}

} // namespace bufscope::test
