// What the simulator counts and keeps.
#include "emulator/simulating.hpp"

#include <random>
#include <set>

namespace bufscope::test {
namespace {

using SimulatedCounts = Simulating;

TEST_F(SimulatedCounts, SectorsFollowTheStrideAndTheOffset) {
    const std::string source = "__global__ void k(const float* in, float* out, int stride, int offset) {\n"
                               "out[threadIdx.x] =\nin[threadIdx.x * stride + offset]; }";
    EXPECT_EQ(counts(simulate(source, "a b 1 0 global=64")), "2 store b 8/2, 3 load a 8/2");
    EXPECT_EQ(counts(simulate(source, "a b 1 1 global=64")), "2 store b 8/2, 3 load a 10/2");
    EXPECT_EQ(counts(simulate(source, "a b 0 0 global=64")), "2 store b 8/2, 3 load a 2/2");
    EXPECT_EQ(counts(simulate(source, "a[1:] b 1 0 global=40")), "2 store b 5/2, 3 load a[1:] 7/2");
    EXPECT_EQ(counts(simulate(source, "a b 2 0 global=64 warp=64")), "2 store b 8/1, 3 load a 16/1");
    const Simulation wide = simulate(source, "a b 32 0 global=64");
    EXPECT_EQ(verdict_of(wide, wide.accesses[1]).text, "32 sectors per request, 12.5% used");
}

TEST_F(SimulatedCounts, PaddingATileRemovesItsConflicts) {
    const auto transposing = [&](int width) {
        return simulate(fmt::format("kernel void k(global float* a) {{ local float tile[32][{}];\n"
                                    "int x = get_local_id(0), y = get_local_id(1);\n"
                                    "tile[y][x] = 1; barrier(CLK_LOCAL_MEM_FENCE);\n"
                                    "float v = tile[x][y]; }}",
                                    width),
                        "a global=32,32 local=32,32");
    };
    const Simulation square = transposing(32), padded = transposing(33);
    EXPECT_EQ(counts(square), "3 store tile 32/32, 4 load tile 1024/32");
    EXPECT_EQ(verdict_of(square, square.accesses[1]).text, "32-way bank conflict");
    EXPECT_EQ(square.accesses[1].kept.at(2).lanes.at(5).offset_bytes, (5 * 32 + 2) * 4);
    EXPECT_EQ(square.accesses[1].kept.at(2).lanes.at(5).pass, 5);
    EXPECT_EQ(counts(padded), "3 store tile 32/32, 4 load tile 32/32");
    EXPECT_EQ(padded.memories.at(0).shape, (std::vector<std::uint64_t>{32, 33}));
}

TEST_F(SimulatedCounts, NothingIsOptimisedAwayAndVectorsMoveAsWritten) {
    EXPECT_EQ(counts(simulate("__global__ void k(float* a) {\nfloat unused = a[0] + a[0];\n"
                              "for (int i = 0; i < 3; ++i) a[1 + threadIdx.x] = 1; }",
                              "a global=1")),
              "2 load a 1/1, 2 load a 1/1, 3 store a 3/3");
    EXPECT_EQ(counts(simulate("__global__ void k(float4* a, float3* b) {\nfloat4 v = a[threadIdx.x];\n"
                              "float3 w = b[threadIdx.x];\na[threadIdx.x].y = v.x; }",
                              "a b global=32")),
              "2 load a 16/1, 3 load b 36/3, 4 store a 16/1");
    const Simulation lanes = simulate("kernel void k(global float4* a) { int i = get_global_id(0);\n"
                                      "a[i].y = a[i ^ 1].x; }",
                                      "a global=32");
    EXPECT_EQ(counts(lanes), "2 load a 16/1, 2 store a 16/1");
    EXPECT_EQ(verdict_of(lanes, lanes.accesses[0]).efficiency, 0.25);
    EXPECT_TRUE(lanes.errors.empty());
}

TEST_F(SimulatedCounts, ThreadsMeetAgainAfterTheyDiverge) {
    EXPECT_EQ(counts(simulate("__device__ float get(float* p) { return *p; }\n"
                              "__global__ void k(float* a, float* b) { int t = threadIdx.x, i = 0;\n"
                              "while (i < 4) { if (++i % 2 == t % 2) continue;\n"
                              "a[t] = 1; }\n"
                              "if (t < 8) get(b + t); else get(b + t);\n"
                              "a[t] = 2; }",
                              "a b global=32")),
              "1 load b 4/2, 4 store a 16/4, 6 store a 4/1");
}

TEST_F(SimulatedCounts, ConstantMemoryServesOneAddressAtATime) {
    EXPECT_EQ(counts(simulate("__constant__ float c[8];\n__global__ void k(int n) { float own[3] = {1, 2, 3};\n"
                              "float x = c[n] + own[n];\nx = c[threadIdx.x % 8]; }",
                              "1 global=32")),
              "3 load c 1/1, 4 load c 8/1");
}

TEST_F(SimulatedCounts, RandomGathersMatchAPlainCount) {
    ASSERT_TRUE(attempt("alloc index i32 32").ok());
    ASSERT_TRUE(build("__global__ void k(float* a, int* index) { __shared__ float s[256]; int i = index[threadIdx.x];\n"
                      "if (i >= 0) s[i] = a[i]; }")
                    .ok());
    std::mt19937 random(1);
    for (int round = 0; round < 50; ++round) {
        std::vector<int> indexes(32);
        std::set<int> sectors;
        std::array<std::set<int>, 32> banks;
        for (int& index : indexes) {
            index = &index == indexes.data() || random() % 4 != 0 ? static_cast<int>(random() % 256) : -1;
            if (index >= 0) {
                sectors.insert(index / 8);
                banks[index % 32].insert(index);
            }
        }
        ASSERT_TRUE(attempt(fmt::format("write index {}", fmt::join(indexes, " "))).ok());
        EXPECT_EQ(counts(attempt("simulate k a index global=32").simulation.value()),
                  fmt::format("1 load index 4/1, 2 load a {}/1, 2 store s {}/1", sectors.size(),
                              std::ranges::max(banks, {}, &std::set<int>::size).size()));
    }
}

TEST_F(SimulatedCounts, CellsSayWhoTouchedEachElementAndHowOften) {
    const Simulation simulation =
        simulate("__global__ void k(float* a) { float x = a[8 + (blockIdx.x * 4 + threadIdx.x) / 2 * 2]; }",
                 "a global=8 local=4");
    const Simulation::Memory& memory = simulation.memories.at(0);
    EXPECT_EQ(memory.first_element, 8);
    ASSERT_EQ(memory.cells.size(), 7);
    EXPECT_EQ(memory.cells[4].reads, 2);
    EXPECT_EQ(memory.cells[4].thread, 4);
    EXPECT_EQ(memory.cells[5].reads + memory.cells[4].writes, 0);
}

TEST_F(SimulatedCounts, LongLoopsKeepAWindowOfIterations) {
    const std::string source = "__global__ void k(float* a) { for (int i = 0; i < 4000; ++i) { float x = a[i]; } }";
    const Simulation simulation = simulate(source, "a global=2048 local=1024 group=1 iteration=3000");
    const Simulation::Access& access = simulation.accesses.at(0);
    EXPECT_EQ(simulation.first_group[0], 1);
    EXPECT_EQ(access.warp_requests, std::vector<std::uint64_t>(32, 4000));
    EXPECT_EQ(access.kept.size(), 32 * simulation.kept_iterations);
    EXPECT_LE(access.kept.size(), Simulation::max_requests);
    EXPECT_EQ(access.kept.at(1).lanes.at(0).offset_bytes, 3001 * 4);
}

TEST_F(SimulatedCounts, ALargeGridIsSampledWithItsLastGroup) {
    ASSERT_TRUE(attempt("alloc big f32 268435455").ok());
    const Simulation simulation = simulate("__global__ void k(float* a) { a[blockIdx.x * 256 + threadIdx.x] = 1; }",
                                           "big global=268435456 local=256");
    EXPECT_TRUE(simulation.sampled());
    EXPECT_NE(simulation_summary(simulation).find("of 1,048,576 work-groups"), std::string::npos);
    EXPECT_EQ(simulation.accesses.at(0).requests, 8 * simulation.simulated_groups);
    EXPECT_EQ(simulation.errors.at(0).item[0], 268435455);
}

TEST_F(SimulatedCounts, EveryGroupRunsOnce) {
    const Simulation simulation = simulate(
        "kernel void k(global float* a) { a[(get_global_id(2) * 5 + get_global_id(1)) * 6 + get_global_id(0)] += 1; }",
        "a global=6,5,3 local=1,1,1");
    EXPECT_FALSE(simulation.sampled());
    EXPECT_EQ(std::ranges::count(simulation.memories.at(0).cells, 1, &Simulation::Memory::Cell::writes), 90);
}

} // namespace
} // namespace bufscope::test
