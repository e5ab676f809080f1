#include "support/support.hpp"

#include <fmt/core.h>

#include <future>
#include <thread>

namespace bufscope::test {
namespace {

ON_EVERY_DEVICE(Events);

TEST_P(Events, GatesHoldWorkAndNeverHang) {
    const Buffer<int> buffer(4, {.on = device});
    buffer.fill(1);
    const Gate gate;
    const Event filled = buffer.fill(2, {.blocking = false, .after = {gate}});
    std::promise<bool> called;
    filled.on_complete([&](const Event& event) { called.set_value(event.done()); });

    EXPECT_EQ(code_of([&] { filled.wait(); }), "deadlock");
    EXPECT_EQ(code_of([&] { buffer.fill(3); }), "deadlock");
    EXPECT_EQ(code_of([&] { Mapping(buffer, MapMode::read); }), "deadlock");
    EXPECT_EQ(code_of([&] { Queue::of(device).finish(); }), "deadlock");
    std::array<int, 1> seen{};
    buffer.read(seen, {.queue = Queue(device)});
    EXPECT_EQ(seen[0], 1);

    const std::jthread opener([&] { gate.open(); });
    EXPECT_TRUE(filled.wait_for(std::chrono::minutes(1)));
    EXPECT_TRUE(called.get_future().get());
    EXPECT_EQ(buffer.to_vector(), std::vector(4, 2));
}

TEST_P(Events, ADroppedGateCancelsItsWork) {
    const Buffer<int> buffer(1, {.on = device});
    buffer.fill(1);
    const Event first = buffer.fill(2, {.blocking = false, .after = {Gate()}});
    const Event second = buffer.fill(3, {.blocking = false, .after = {first}});
    EXPECT_EQ(code_of([&] { second.wait(); }), "cancelled");
    EXPECT_EQ(code_of([&] { Queue::of(device).finish(); }), "cancelled");
    EXPECT_EQ(buffer.to_vector(), std::vector{1});
}

TEST_P(Events, OutOfOrderWorkOvertakesAGate) {
    if (!device.info().out_of_order_queues.available) {
        run("expect-error unsupported queue q order=out");
        return;
    }
    run(R"(alloc a i32 2
           queue q order=out
           gate g
           fill a[:1] 1 queue=q after=g event=held
           fill a[1:] 2 queue=q event=free
           wait free
           expect-error deadlock wait
           open g
           copy a[:1] a[1:] queue=q after=held,free
           expect a 1 1)");
}

TEST_P(Events, ManyGatesOpenInAnyOrder) {
    const bool overtakes = device.info().out_of_order_queues.available;
    run(std::string("alloc a u8 50\nfill a 0\nqueue q order=") + (overtakes ? "out" : "in"));
    for (int i = 0; i < 50; ++i) {
        run(fmt::format("gate g{0}\nfill a[{0}] 1 after=g{0} event=e{0} queue=q", i));
    }
    for (int i = 1; i < 50; ++i) {
        const int gate = i * 7 % 50;
        run(fmt::format("open g{0}\n{1}wait e{0}\nexpect-error deadlock wait", gate,
                        overtakes ? "" : "expect-error deadlock "));
    }
    run("open g0\nwait\nfill a[0] 2");
    EXPECT_EQ(std::get<Stats>(*run("stats a").analysis).sum, "51");
}

TEST_P(Events, AWaitHidesNoSecondFailure) {
    run("alloc a u8 4\ngate g\ngate h\nfill a 1 after=g event=e\nfill a 2 after=e event=none\nfill a 3 after=h "
        "event=none\n"
        "free g\nfree h\nexpect-error cancelled wait\nexpect-error cancelled wait\nwait");
}

TEST_P(Events, MemoryOutlivesItsWorkAndNoLonger) {
    const std::uint64_t before = device.allocated_bytes();
    const Buffer<int> target(256, {.on = device});
    const Gate gate;
    {
        const Buffer<int> source(256, {.on = device});
        source.fill(9, {.blocking = false, .after = {gate}});
        copy(source, target, {.blocking = false});
    }
    EXPECT_EQ(device.allocated_bytes(), before + 2048);
    gate.open();
    EXPECT_EQ(target.to_vector(), std::vector(256, 9));
    EXPECT_EQ(device.allocated_bytes(), before + 1024);
}

TEST_P(Events, ViewsSayWhyTheyCannotRead) {
    run("alloc a u8 2\nfill a 1\ngate g\nfill a 2 after=g event=e\nmap m a rw event=mapped");
    EXPECT_FALSE(interpreter.peek({"m", 0, 2, true}).reason.empty());
    EXPECT_NE(interpreter.peek({"a", 0, 2, true}).reason.find("mapped"), std::string::npos);
    run("write m 3 event=none\nunmap m event=none");
    EXPECT_TRUE(interpreter.peek({"a", 0, 2}).forceable);
    EXPECT_EQ(interpreter.peek({"a", 0, 9, true}).bytes, std::vector(2, std::byte{1}));
    run("open g\nwait\nexpect a 3 2");
}

TEST_P(Events, MapsAndMovesWaitForWorkElsewhere) {
    if (is("host")) {
        GTEST_SKIP() << "two queues of one device are ordered only by after=";
    }
    run(R"(alloc h u32 2 on=host
           alloc a u32 2
           fill h 1
           queue q
           gate g
           write a from=h after=g queue=q event=e
           map m h write event=mapped
           fill m 7 event=none
           expect-error deadlock clone twin a
           open g
           unmap m
           move a host
           wait
           expect a 1 1)");
}

TEST_P(Events, WorkThatIsOnlyOrderedInheritsNoFailure) {
    run(R"(alloc h u32 2 on=host
           alloc a u32 2
           gate g
           write a from=h after=g event=e
           fill h 2 event=f
           free g
           wait f
           expect-error cancelled wait e)");
}

TEST_P(Events, UnobservedCallsKeepToTheRules) {
    const Buffer<int> buffer(2, {.on = device}), hidden(1, {.on = device, .host_access = Access::none});
    const std::array<int, 3> values{1, 2, 3};
    EXPECT_EQ(buffer.write(std::span(values).first(2)).report().bytes, 8);
    EXPECT_EQ(code_of([&] { buffer.write(values); }), "out-of-range");
    EXPECT_EQ(code_of([&] { hidden.to_vector(); }), "access-denied");
    const Mapping mapping(buffer, MapMode::read);
    EXPECT_EQ(code_of([&] { buffer.fill(0); }), "mapped");
    EXPECT_EQ(buffer.to_vector(), (std::vector{1, 2}));
}

TEST_P(Events, AnUnmapMayFollowItsMapAtOnce) {
    const Buffer<int> buffer(8, {.on = device});
    for (int i = 0; i < 300; ++i) {
        buffer.fill(i, {.blocking = false});
        Mapping(buffer, MapMode::read_write, {.blocking = false}).unmap({.blocking = i % 2 == 0});
    }
    Queue::of(device).finish();
    EXPECT_EQ(buffer.to_vector(), std::vector(8, 299));
}

TEST_P(Events, ThreadsShareADevice) {
    const Buffer<int> buffer(4, {.on = device});
    {
        std::array<std::jthread, 4> threads;
        for (int i = 0; i < 4; ++i) {
            threads[i] = std::jthread([&, i] {
                const Queue queue = i < 2 ? Queue::of(device) : Queue(device);
                for (int value = 0; value <= 1500; ++value) {
                    buffer.slice(i, 1).fill(value + i, {.blocking = value % 1400 == 0, .queue = queue});
                }
                queue.finish();
            });
        }
    }
    EXPECT_EQ(buffer.to_vector(), (std::vector{1500, 1501, 1502, 1503}));
}

TEST_P(Events, StagedWorkCanBeCancelled) {
    struct Canceller : Observer {
        void progress(std::uint64_t /*done*/, std::uint64_t /*total*/) override { ++steps; }
        bool cancelled() override { return steps == 1; }
        int steps = 0;
    };
    const Buffer<std::uint8_t> buffer(40 << 20, {.on = device});
    EXPECT_FALSE(buffer.fill(0).report().host_ns) << "timing is opt-in";
    const ObserverScope scope(std::make_shared<Canceller>());
    EXPECT_EQ(code_of([&] { buffer.fill(1, {.via = Route::staged}); }), "cancelled");
    EXPECT_EQ(buffer.slice(buffer.size() - 1, 1).to_vector().at(0), 0);
}

} // namespace
} // namespace bufscope::test
