#include "client/call_trace.hpp"
#include "client/environment.hpp"
#include "client/session.hpp"
#include "support/support.hpp"

#include <fmt/core.h>

#include <csignal>
#include <fstream>
#include <thread>

namespace bufscope::test {
namespace {

using CallState = TraceEntry::State;

class Containment : public testing::Test {
protected:
    void SetUp() override {
        if (!has_pocl()) {
            GTEST_SKIP() << "it needs PoCL";
        }
    }

    std::vector<TraceEntry> calls_of(const std::string& name) const {
        std::vector<TraceEntry> entries = settings.trace->entries();
        std::erase_if(entries, [&](const TraceEntry& entry) { return entry.function != name; });
        return entries;
    }

    WorkerSettings settings{.trace = std::make_shared<CallTrace>()};
    const Discovery& found = pocl_alone();
};

TEST_F(Containment, TracesArgumentsStatusAndDuration) {
    Session session(settings, found, "opencl");
    session.run("alloc a u8 64");
    session.run("fill a[8:24] 7 via=driver");
    session.run("unchecked fill a[60:+8] 7");
    const std::vector<TraceEntry> fills = calls_of("clEnqueueFillBuffer");
    ASSERT_EQ(fills.size(), 2U);
    EXPECT_NE(fills[0].text.find("(uint8_t[]){7}, 1, 8, 16, 0, NULL"), std::string::npos) << fills[0].text;
    EXPECT_EQ(fills[0].command, "fill a[8:24] 7 via=driver");
    EXPECT_EQ(fills[0].status, "CL_SUCCESS");
    EXPECT_EQ(fills[0].process, session.client.process_id());
    EXPECT_GT(fills[0].duration_ns.value(), 0);
    EXPECT_LE(fills[0].start_ns + *fills[0].duration_ns, fills[1].start_ns);
    EXPECT_EQ(fills[1].status, "CL_INVALID_VALUE");
    EXPECT_TRUE(fills[1].failed && !fills[0].failed && !calls_of("clCreateBuffer").at(0).failed);

    session.run("unchecked alloc b u8 4 flags=CL_MEM_READ_ONLY,CL_MEM_HOST_NO_ACCESS,0x100000");
    EXPECT_NE(calls_of("clCreateBuffer").back().text.find(", CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS | 0x100000, 4,"),
              std::string::npos);
    EXPECT_NE(calls_of("clGetEventProfilingInfo").at(0).text.find("CL_PROFILING_COMMAND_QUEUED"), std::string::npos);
}

TEST_F(Containment, ACrashNamesItsCallAndSignal) {
    const ScopedVariables fault = pocl_with_fault("crash");
    Session session(settings, found, "opencl");
    session.run("alloc a u8 16");
    session.run("alloc b u8 16");
    session.run("copy-rect a b size=2,2,2 via=driver");
    const Loss loss = session.loss.get_future().get();
    EXPECT_EQ(loss.signal, SIGSEGV);
    EXPECT_FALSE(loss.call_returned);
    EXPECT_TRUE(loss.last_call.text.starts_with("clEnqueueCopyBufferRect("));
    EXPECT_TRUE(loss.failure.message.ends_with("which had not returned")) << loss.failure.message;
    EXPECT_EQ(calls_of("clEnqueueCopyBufferRect").at(0).state, CallState::never_returned);
    EXPECT_EQ(settings.trace->entries().back().text, loss.failure.message);
}

TEST_F(Containment, OfTwoCallsUnderWayACrashNamesTheOneThatFaulted) {
    const ScopedVariables fault = pocl_with_fault("hang-then-crash");
    Session session(settings, found, "opencl");
    session.run("alloc a u64 8");
    session.run("alloc b u8 8");
    session.start("fill a 1 2 3 4 5 6 7 8 via=driver");
    while (calls_of("clEnqueueFillBuffer").empty()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    session.client.peek({"b", 0, 8}, [](const Peek&) {});
    const Loss loss = session.loss.get_future().get();
    EXPECT_EQ(loss.signal, SIGSEGV);
    EXPECT_TRUE(loss.last_call.text.starts_with("clEnqueueReadBuffer(")) << loss.failure.message;
}

TEST_F(Containment, ADeathBetweenCallsBlamesNone) {
    Session session(settings, found, "opencl");
    session.run("alloc b u8 16");
    session.run("fill b 1 via=driver");
    session.run("alloc a u8 16");
    kill(session.client.process_id(), SIGKILL);
    const Loss loss = session.loss.get_future().get();
    EXPECT_EQ(loss.signal, SIGKILL);
    EXPECT_EQ(loss.unfinished_call.text, "");
    EXPECT_TRUE(loss.call_returned);
    EXPECT_TRUE(loss.last_call.text.starts_with("clCreateBuffer("));
    EXPECT_NE(loss.failure.message.find("outside any driver call"), std::string::npos) << loss.failure.message;
}

TEST_F(Containment, ADeathAfterACallHasQueuedWorkNamesThatCall) {
    Session session(settings, found, "opencl");
    session.run("alloc a u8 16");
    session.run("unchecked gate g");
    ASSERT_TRUE(session.run("unchecked fill a 1 after=g event=e").ok());
    kill(session.client.process_id(), SIGKILL);
    const Loss loss = session.loss.get_future().get();
    EXPECT_TRUE(loss.unfinished_call.text.starts_with("clEnqueueFillBuffer(")) << loss.failure.message;
    EXPECT_NE(loss.failure.message.find("with the work of clEnqueueFillBuffer("), std::string::npos);
}

TEST_F(Containment, NamingADeviceOfACrashedDriverCostsNoBuffers) {
    const ScopedVariables fault = pocl_with_fault("discovery-crash");
    Session session(settings, discover(settings), "host");
    session.run("alloc a u8 16");
    EXPECT_EQ(session.run("alloc b u8 16 on=gpu").error.value().code, ErrorCode::crashed);
    EXPECT_TRUE(session.run("fill a 1").ok());
}

TEST_F(Containment, AMeasurementListsNoCallButNamesTheOneItDiesIn) {
    Session session(settings, found, "opencl");
    std::promise<void> measuring;
    std::once_flag first;
    session.client.bench(
        {.sizes_bytes = std::vector<std::uint64_t>(100, 4096)},
        [&](const Measurement&) { std::call_once(first, [&] { measuring.set_value(); }); }, [](const auto&) {});
    measuring.get_future().wait();
    EXPECT_TRUE(calls_of("clEnqueueWriteBuffer").empty() && calls_of("clFinish").empty());
    kill(session.client.process_id(), SIGKILL);
    const Loss loss = session.loss.get_future().get();
    EXPECT_TRUE(loss.last_call.text.starts_with("cl") && !loss.last_call.text.starts_with("clCreateContext"))
        << loss.last_call.text;
}

TEST_F(Containment, NoCallIsLostWhenTheRingWrapsAndMemoryStaysBounded) {
    const std::string path = testing::TempDir() + fmt::format("trace{}.txt", getpid());
    settings.trace = std::make_shared<CallTrace>(path);
    constexpr int fills = 2400;
    Session session(settings, found, "opencl");
    session.run("alloc a u8 64");
    for (int i = 0; i < fills; ++i) {
        session.start(fmt::format("fill a {} via=driver", i % 256));
    }
    session.run("free a");
    EXPECT_EQ(settings.trace->entries().size(), CallTrace::max_entries);
    std::ifstream file(path);
    int count = 0;
    for (std::string line; std::getline(file, line);) {
        count += line.find(fmt::format("(uint8_t[]){{{}}}", count % 256)) != std::string::npos ? 1 : 0;
    }
    EXPECT_EQ(count, fills);
    std::filesystem::remove(path);
}

TEST_F(Containment, AWorkerOutlivesTheThreadThatStartedIt) {
    std::optional<Session> session;
    std::thread([&] {
        session.emplace(settings, found, "host");
        session->run("alloc a u8 1");
    }).join();
    EXPECT_TRUE(session->run("fill a 1").ok());
}

TEST(Drivers, AnswerToWhatUsersCallThem) {
    const Driver mesa{"/usr/lib/libMesaOpenCL.so.1", "clover"}, cuda{"cuda"};
    for (const char* word : {"opencl", "Clover", "clover.icd", "mesa", "/usr/lib/libMesaOpenCL.so.1"}) {
        EXPECT_TRUE(mesa.answers_to(word)) << word;
        EXPECT_FALSE(cuda.answers_to(word)) << word;
    }
    for (const char* word : {"", "cuda", "usr", "pocl"}) {
        EXPECT_FALSE(mesa.answers_to(word)) << word;
    }
    EXPECT_TRUE(cuda.answers_to("CUDA"));
}

class StickyCuda : public testing::Test {
protected:
    void SetUp() override {
        if (found.drivers.front().state != Driver::State::working) {
            GTEST_SKIP() << "this build has no CUDA";
        }
        ASSERT_EQ(found.catalog.devices.front().name, "Stand-in");
        session.emplace(WorkerSettings{}, found, "cuda");
        ASSERT_TRUE(session->run("alloc a u8 4").ok());
        ASSERT_TRUE(session->run("fill a 1 via=driver").ok());
    }
    void TearDown() override { std::filesystem::remove(trigger); }

    void break_context() const { std::ofstream(trigger).flush(); }
    void expect_loss_and_recovery(const std::string& call) {
        std::future<Loss> lost = session->loss.get_future();
        ASSERT_EQ(lost.wait_for(std::chrono::seconds(20)), std::future_status::ready);
        const Loss loss = lost.get();
        EXPECT_EQ(loss.failure.code, ErrorCode::crashed);
        EXPECT_EQ(loss.failure.native, "CUDA_ERROR_ILLEGAL_ADDRESS");
        EXPECT_TRUE(loss.failure.message.starts_with(call)) << loss.failure.message;
        EXPECT_EQ(loss.signal, 0);
        std::filesystem::remove(trigger);
        session.emplace(WorkerSettings{}, found, "cuda");
        EXPECT_TRUE(session->run("alloc a u8 4").ok());
    }

    const std::string trigger = testing::TempDir() + fmt::format("cuda-fault{}", getpid());
    const ScopedVariables stand_in{
        {{"LD_LIBRARY_PATH", beside_programs("stand-in")}, {"STAND_IN_CUDA_FAULT", trigger}}};
    const Discovery found = discover({.disabled_drivers = {"opencl"}});
    std::optional<Session> session;
};

TEST_F(StickyCuda, InACommandEvenIfExpected) {
    EXPECT_EQ(session->run("expect-error driver unchecked fill a 0xee").error.value().code, ErrorCode::crashed);
    expect_loss_and_recovery("cuStreamSynchronize");
}

TEST_F(StickyCuda, InWorkThatNobodyWaitsFor) {
    session->run("fill a 0xee via=driver event=none");
    expect_loss_and_recovery("cuEventSynchronize");
}

TEST_F(StickyCuda, InAPeek) {
    break_context();
    session->client.peek({"a", 0, 4}, [](const Peek&) {});
    expect_loss_and_recovery("cu");
}

TEST_F(StickyCuda, InAnInventory) {
    break_context();
    session->client.inventory([](const Inventory&) {});
    expect_loss_and_recovery("cuMemGetInfo");
}

TEST_F(StickyCuda, InARelease) {
    break_context();
    session->run("free a");
    expect_loss_and_recovery("cuMemFree");
}

} // namespace
} // namespace bufscope::test
