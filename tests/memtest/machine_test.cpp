// What the memory test learns from the system: its room and its ECC counters.
#include "backends/host/pages.hpp"
#include "memtest/arena.hpp"
#include "memtest/ecc.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include <unistd.h>

namespace bufscope::test {
namespace {

class MemtestMachine : public testing::Test {
protected:
    void TearDown() override { std::filesystem::remove_all(root); }
    void put(const std::string& name, const std::string& text) const {
        std::filesystem::create_directories((root / name).parent_path());
        std::ofstream(root / name) << text << '\n';
    }

    std::filesystem::path root = testing::TempDir() + "bufscope-memtest-" + std::to_string(getpid());
};

TEST_F(MemtestMachine, TheTightestControlGroupBoundsTheRoom) {
    put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB");
    EXPECT_EQ(backend::host::available_bytes(root), 8000 * 1024U);
    put("proc/self/cgroup", "0::/outer/inner");
    put("sys/fs/cgroup/outer/inner/memory.max", "max");
    put("sys/fs/cgroup/outer/memory.max", "5000");
    put("sys/fs/cgroup/outer/memory.current", "3000");
    put("sys/fs/cgroup/outer/memory.stat", "anon 1\ninactive_file 500");
    EXPECT_EQ(backend::host::available_bytes(root), 2500U);
    put("proc/self/cgroup", "5:cpu:/x\n4:memory:/docker/hidden");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "700");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "100");
    EXPECT_EQ(backend::host::available_bytes(root), 600U);
}

TEST_F(MemtestMachine, AControlGroupMayHaveColonsInItsPathAndShareItsHierarchy) {
    put("proc/meminfo", "MemAvailable: 8000 kB");
    put("proc/self/cgroup", "0::/system.slice/pod.slice:cri-containerd:abc");
    put("sys/fs/cgroup/system.slice/pod.slice:cri-containerd:abc/memory.max", "5000");
    EXPECT_EQ(backend::host::available_bytes(root), 5000U);
    put("proc/self/cgroup", "3:cpu,memory:/a:b");
    put("sys/fs/cgroup/cpu,memory/a:b/memory.limit_in_bytes", "700");
    EXPECT_EQ(backend::host::available_bytes(root), 700U);
}

TEST_F(MemtestMachine, ErrorsThatEccCorrectsAreFaults) {
    EXPECT_EQ(memtest::read_host_ecc(root).enabled, std::nullopt);
    for (const std::string controller : {"mc0/", "mc1/"}) {
        put(controller + "ce_count", "4");
        put(controller + "ue_count", "0");
    }
    const MemtestEcc start = memtest::read_host_ecc(root);
    MemtestUpdate result;
    result.ecc = ecc_since(start, start);
    EXPECT_EQ(result.ecc.enabled, true);
    EXPECT_FALSE(has_faults(result));
    put("mc1/ce_count", "7");
    result.ecc = ecc_since(start, memtest::read_host_ecc(root));
    EXPECT_EQ(result.ecc.corrected, 3U);
    EXPECT_EQ(result.ecc.uncorrected, 0U);
    EXPECT_TRUE(has_faults(result));
    put("mc1/ce_count", "0");
    EXPECT_EQ(ecc_since(start, memtest::read_host_ecc(root)).corrected, std::nullopt);
}

} // namespace
} // namespace bufscope::test
