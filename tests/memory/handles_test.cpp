#include "backends/backends.hpp"
#include "backends/opencl/raw.hpp"
#include "memory/registry.hpp"
#include "support/support.hpp"

#include <set>
#include <unordered_set>

namespace bufscope::test {
namespace {

ON_EVERY_DEVICE(Handles);

TEST_P(Handles, WrappingRecoversDeviceSizeAndIdentity) {
    const Buffer<float> own(std::vector<float>{1, 2, 3, 4}, {.on = device});
    const AnyBuffer::Native native = own.native();
    const Buffer<float> wrapped(
        is("opencl") ? AnyBuffer::wrap_opencl(native.cl_mem_handle, own.type())
        : is("cuda") ? AnyBuffer::wrap_cuda(native.address, own.type())
                     : AnyBuffer::wrap_host({reinterpret_cast<std::byte*>(native.address), 16}, own.type()));
    EXPECT_EQ(wrapped.device(), device);
    EXPECT_EQ(wrapped.to_vector(), own.to_vector());
    EXPECT_EQ(code_of([&] { copy(own.slice(0, 2), wrapped.slice(1, 2)); }), "overlap");
    const std::vector<AnyBuffer> all{own,        wrapped, own.view({Scalar::u8}), own.slice(1, 2), wrapped.slice(1, 2),
                                     own.clone()};
    EXPECT_EQ(std::set(all.begin(), all.end()).size(), 3);
    EXPECT_EQ(std::unordered_set(all.begin(), all.end()).size(), 3);
}

TEST_P(Handles, FloatBitsHoldAFormatThatTheLanguageLacks) {
    const Buffer<FloatBits<Scalar::bf16>> narrow(2, {.on = device});
    copy(Buffer<float>{1, -2}, narrow);
    EXPECT_EQ(narrow.to_vector(), (std::vector<FloatBits<Scalar::bf16>>{{0x3f80}, {0xc000}}));
}

TEST(ChosenDevices, HoldForTheProcess) {
    GTEST_FLAG_SET(death_test_style, "threadsafe"); // A fresh process, since the choice cannot be taken back.
    const auto choose = [] {
        Device::set_gpu(Device::host());
        Device::set_default(Device::host());
        const bool held = Device::gpu() == Device::host() && Buffer<int>(1).device() == Device::host();
        std::_Exit(held ? 0 : 1);
    };
    EXPECT_EXIT(choose(), testing::ExitedWithCode(0), "");
}

TEST_P(Handles, AForeignOpenClBufferIsBorrowedOrTaken) {
    if (!is("opencl")) {
        GTEST_SKIP() << "not OpenCL";
    }
    using backend::opencl::cl;
    auto* id = backend::opencl::query<cl_device_id>(
        cl().GetContextInfo, static_cast<cl_context>(device.native_context()), CL_CONTEXT_DEVICES);
    const auto context =
        backend::opencl::own(cl().CreateContext.create(nullptr, 1, &id, nullptr, nullptr), cl().ReleaseContext);
    std::array values{5, 6, 7};
    const auto buffer = backend::opencl::own(
        cl().CreateBuffer.create(context.get(), CL_MEM_COPY_HOST_PTR, sizeof values, values.data()),
        cl().ReleaseMemObject);
    const auto references = [&] {
        return backend::opencl::query<cl_uint>(cl().GetMemObjectInfo, buffer.get(), CL_MEM_REFERENCE_COUNT);
    };

    AnyBuffer::wrap_opencl(buffer.get(), type_of<int>);
    EXPECT_EQ(references(), 1);
    cl().RetainMemObject(buffer.get());
    AnyBuffer::wrap_opencl(buffer.get(), type_of<int>, Ownership::take);
    EXPECT_EQ(references(), 1);
    const Buffer<int> foreign(AnyBuffer::wrap_opencl(buffer.get(), type_of<int>));
    EXPECT_EQ(foreign.device().native_context(), context.get());
    EXPECT_EQ(foreign.to(device).to_vector(), (std::vector{5, 6, 7}));
}

TEST_P(Handles, EveryCreateHasItsRelease) {
    struct ObjectCounter : Observer {
        void returned(const DriverCall& call) override {
            for (const char* name :
                 {"clCreateBuffer", "clCreateSubBuffer", "cuMemAlloc", "cuMemHostAlloc", "cuEventCreate", "mmap"}) {
                made += call.name == name ? 1 : 0;
            }
            for (const char* name : {"clReleaseMemObject", "cuMemFree", "cuMemFreeHost", "cuEventDestroy", "munmap"}) {
                released += call.name == name ? 1 : 0;
            }
        }
        std::atomic<int> made = 0, released = 0;
    };
    const auto counter = std::make_shared<ObjectCounter>();
    {
        const ObserverScope scope(counter);
        const Buffer<int> a(4096, {.on = device, .host_access = Access::none}),
            pinned(4096, {.on = device, .kind = Kind::pinned});
        generate(a.slice(1024, 1024).sub_buffer(), Data::iota);
        copy(a, pinned, {.blocking = false}).event.wait();
        const Mapping mapping(pinned, MapMode::read);
        EXPECT_EQ(mapping.as<int>()[1027], 3);
    }
    EXPECT_GE(counter->made, 2);
    EXPECT_EQ(counter->made, counter->released);
}

// No big-endian device is at hand, so the host's back end is made to claim that it is one.
TEST(ByteOrder, ValuesAreKeptInTheDevicesOwn) {
    DeviceInfo info = Device::host().info();
    info.id = "big";
    info.little_endian = false;
    const Device big = detail::enrol_device(backend::host::open(info));
    const Buffer<std::uint16_t> words(std::vector<std::uint16_t>{0x0102, 0, 0, 0}, {.on = big});
    words.slice(1, 1).fill(0x0304);
    generate(words.slice(2, 2), Data::iota);
    EXPECT_EQ(Buffer<std::uint8_t>(words).to_vector(), (std::vector<std::uint8_t>{1, 2, 3, 4, 0, 0, 0, 1}));
    const Buffer<float> reals(4, {.on = big});
    copy(words, reals);
    EXPECT_EQ(reals.to_cpu().to_vector(), (std::vector<float>{258, 772, 0, 1}));
}

TEST(Library, TakesWhatOnlyAProgramCanAsk) {
    const Buffer<float> image(AnyBuffer({Scalar::f32}, {4, 5}, {.on = Device::host(), .pitched = true}));
    const Event filled = image.fill(2, {.blocking = false});
    EXPECT_TRUE(filled.wait_for(std::chrono::nanoseconds::max()));
    EXPECT_EQ(image.slice(3, 4).clone().to_vector(), std::vector<float>(4, 2));
    for (const Type type : {Type{.lanes = 0}, Type{.lanes = 17}}) {
        std::array<std::byte, 64> bytes{};
        EXPECT_EQ(code_of([&] { AnyBuffer::wrap_host(bytes, type); }), "bad-value");
        EXPECT_EQ(code_of([&] { image.view(type); }), "bad-value");
        EXPECT_EQ(code_of([&] { return AnyBuffer(type, {1}, {.on = Device::host()}); }), "bad-value");
    }
}

} // namespace
} // namespace bufscope::test
