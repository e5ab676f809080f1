// Each injected fault is caught, explained and survived. tests/app/containment_test.sh has the faults in discovery.
#include "check/check.hpp"
#include "client/environment.hpp"
#include "core/text.hpp"
#include "support/support.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

namespace bufscope::test {
namespace {

struct InjectedFault {
    std::string name;
    check::Area area;
    check::Finding::Kind kind;
    /// What the finding must say, in lower case.
    std::vector<std::string> words;
    /// What the script must have once it has been shrunk.
    std::string shrunk = {};
};

std::ostream& operator<<(std::ostream& out, const InjectedFault& fault) {
    return out << fault.name;
}

std::vector<InjectedFault> injected_faults() {
    using enum check::Area;
    using Is = check::Finding::Kind;
    return {{"flipped-bit", read_write, Is::wrong_bytes, {"flipped", "bit 3", "1237"}},
            {"stuck-bit", read_write, Is::wrong_bytes, {"stuck", "bit 5", "1237"}},
            {"aliased", read_write, Is::wrong_bytes, {"alias", "4096"}},
            {"short-fill", fill, Is::wrong_bytes, {"clenqueuefillbuffer", "short"}},
            {"large-fill", fill, Is::wrong_bytes, {"clenqueuefillbuffer", "short"}, ":+1048577] "},
            {"odd-offset", fill, Is::wrong_bytes, {"clenqueuefillbuffer"}, "fill a[1:+65537] "},
            {"short-svm-fill", fill, Is::wrong_bytes, {"clenqueuesvmmemfill", "short"}, "fill a[0:+32] "},
            {"odd-tail", copy, Is::wrong_bytes, {"clenqueuecopybuffer", "short"}, "copy a[0:+65537] b[0:]"},
            {"overrun", copy, Is::wrong_bytes, {"clenqueuecopybuffer", "past"}},
            {"offset-32", limits, Is::wrong_bytes, {"32 bits"}},
            {"lost-unmap", map, Is::wrong_bytes, {"unmap", "lost"}},
            {"ignored-wait", events, Is::wrong_answer, {"clenqueuecopybuffer", "wait"}},
            {"crash", rect, Is::crash, {"clenqueuecopybufferrect", "sigsegv"}},
            {"hang", fill, Is::hang, {"clenqueuefillbuffer"}}};
}

class InjectedFaults : public testing::TestWithParam<InjectedFault> {
protected:
    void SetUp() override {
        if (!has_pocl()) {
            GTEST_SKIP() << "it needs PoCL";
        }
    }
    void TearDown() override { std::filesystem::remove_all(folder); }

    static bool explains(const check::Finding& finding) {
        const std::string said = to_lower(finding.summary + "\n" + finding.actual + "\n" + finding.diagnosis);
        return finding.kind == GetParam().kind && std::ranges::all_of(GetParam().words, [&](const std::string& word) {
                   return said.find(word) != std::string::npos;
               });
    }

    /// Runs a command in the report's folder, and gives its exit status as a shell does.
    int status_under(const std::string& fault, const std::string& command) const {
        const ScopedVariables driver = pocl_with_fault(fault);
        const ScopedVariables paths({{"FOLDER", folder}, {"CLI", WorkerSettings::default_program()}});
        const int status = std::system(fmt::format("cd \"$FOLDER\" && {} >output 2>&1", command).c_str());
        return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }

    const std::filesystem::path folder = testing::TempDir() + fmt::format("injected{}", getpid());
};

TEST_P(InjectedFaults, AreCaughtExplainedAndSurvived) {
    const InjectedFault& fault = GetParam();
    const bool large = fault.area == check::Area::limits, hangs = fault.kind == check::Finding::Kind::hang;
    if (large && pocl_alone().catalog.devices.front().max_alloc_bytes <= std::uint64_t{4} << 30) {
        GTEST_SKIP() << "PoCL gives no buffer of more than 4 GiB here";
    }
    const ScopedVariables driver = pocl_with_fault(fault.name);
    const check::Outcome outcome = check::run({.timeout = std::chrono::seconds(hangs ? 2 : 60)}, pocl_alone(),
                                              {.device = "opencl",
                                               .time = std::chrono::minutes(5),
                                               .sequences = 0,
                                               .largest_bytes = fault.name == "large-fill" ? 2U << 20 : 128U << 10,
                                               .large = large,
                                               .areas = {fault.area}});

    const auto finding = std::ranges::find_if(outcome.findings, explains);
    ASSERT_NE(finding, outcome.findings.end()) << check::markdown(outcome);
    EXPECT_FALSE(finding->expected.empty() || finding->rule.empty());
    EXPECT_EQ(finding->difference.has_value(), fault.kind == check::Finding::Kind::wrong_bytes);

    if (!fault.shrunk.empty()) {
        EXPECT_EQ(std::ranges::count(outcome.findings, fault.kind, &check::Finding::kind), 1)
            << check::markdown(outcome);
        EXPECT_NE(finding->script().find(fault.shrunk), std::string::npos) << finding->script();
        constexpr std::size_t heading = 2;
        EXPECT_LE(finding->line() - heading, fault.name == "short-svm-fill" ? 4U : 6U) << finding->script();
    }

    const check::Tally& tally = outcome.tallies.at(0);
    EXPECT_TRUE(outcome.complete());
    EXPECT_EQ(tally.done(), tally.planned);
    EXPECT_GT(tally.passed, 0U);

    check::write_folder(outcome, folder);
    const std::string script = fmt::format("\"$CLI\" run {}.bufscope", finding->name);
    const bool kills = hangs || fault.kind == check::Finding::Kind::crash;
    EXPECT_EQ(status_under(fault.name, script + (hangs ? " --timeout 2" : "")), kills ? 3 : 1) << finding->script();
    EXPECT_EQ(status_under("", script), 0) << finding->script();
    ASSERT_EQ(status_under("", finding->build_command), 0) << finding->reproducer;
    EXPECT_NE(status_under(fault.name, "./a.out"), 0) << finding->reproducer;
    EXPECT_EQ(status_under("", "./a.out"), 0) << finding->reproducer;
}

INSTANTIATE_TEST_SUITE_P(Pocl, InjectedFaults, testing::ValuesIn(injected_faults()),
                         [](const testing::TestParamInfo<InjectedFault>& each) {
                             std::string name = each.param.name;
                             std::ranges::replace(name, '-', '_');
                             return name;
                         });

TEST(KnownFindings, HideNoNewFaultOfTheSameCall) {
    if (!has_pocl() || !pocl_alone().catalog.devices.front().driver_version.starts_with("3.1")) {
        GTEST_SKIP() << "it needs the crash of PoCL 3.1";
    }
    using check::Area;
    check::Request request{.device = "opencl",
                           .time = std::chrono::minutes(5),
                           .sequences = 0,
                           .largest_bytes = 0,
                           .areas = {Area::rect, Area::sub_buffer}};
    const auto findings = [&](const std::string& fault) {
        const ScopedVariables driver = pocl_with_fault(fault);
        return check::run({}, pocl_alone(), request).findings;
    };
    const std::vector<check::Finding> first = findings("");
    ASSERT_GT(first.size(), 1U);
    // It is met late, in a call of another area.
    EXPECT_EQ(first[0].kind, check::Finding::Kind::crash);
    EXPECT_EQ(first[0].name, "01-sub-buffer");
    for (const check::Finding& finding : first) {
        request.known.push_back({finding.id, finding.summary, finding.conditions});
    }
    for (const check::Finding& finding : findings("")) {
        EXPECT_TRUE(finding.known) << finding.summary;
    }
    const check::Finding crash = findings("crash").at(0);
    EXPECT_EQ(crash.summary, first[0].summary);
    EXPECT_FALSE(crash.known);
}

TEST(InjectedFaultBlame, FallsOnNoInnocentCall) {
    if (!has_pocl()) {
        GTEST_SKIP() << "it needs PoCL";
    }
    using check::Area;
    for (const auto& [fault, areas, guilty] :
         {std::tuple("lost-unmap", std::vector{Area::map, Area::access}, "clEnqueueUnmapMemObject"),
          std::tuple("ignored-wait", std::vector{Area::events, Area::timing}, "clEnqueueCopyBuffer")}) {
        const ScopedVariables driver = pocl_with_fault(fault);
        const check::Outcome outcome = check::run({}, pocl_alone(),
                                                  {.device = "opencl",
                                                   .time = std::chrono::minutes(5),
                                                   .sequences = 0,
                                                   .largest_bytes = 128 << 10,
                                                   .areas = areas});
        std::vector<std::string> blamed;
        for (const check::Finding& finding : outcome.findings) {
            // The others are PoCL's own.
            if (finding.kind != check::Finding::Kind::crash &&
                !finding.summary.starts_with("clEnqueueMapBuffer accepts")) {
                blamed.push_back(finding.summary.substr(0, finding.summary.find(' ')));
            }
        }
        EXPECT_EQ(blamed, std::vector<std::string>{guilty}) << fault;
    }
}

} // namespace
} // namespace bufscope::test
