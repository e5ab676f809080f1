// The later checks of each word that has failed, and the causes that they suggest.
#pragma once

#include "memtest/error_log.hpp"

#include <map>
#include <set>

namespace bufscope::memtest {

class FaultHistory {
public:
    /// A word that has failed.
    struct Suspect {
        std::uint64_t up = 0, down = 0;
        /// Checks that it failed, and later ones that it passed though a bit had the value that it once lost.
        std::uint64_t failures = 0, holds = 0;
        std::set<MemoryTest> tests = {}; ///< In which it failed.
        bool failed_elsewhere = false;   ///< In a retest, or without a record.
        bool read_right = false;         ///< Its second reading was right.
        bool seen_now = false;
    };
    struct Aliases {
        std::map<std::uint64_t, std::uint64_t> owners; ///< By the address that held their data.
        std::set<std::uint64_t> tiles;                 ///< Of both.
        std::uint64_t most_words = 0;                  ///< In one step.
    };

    /// Only so many are followed.
    static constexpr std::size_t max_suspects = 4096;

    /// `test` is empty in a retest, which follows the words that are suspects already.
    void take(const Step& step, std::optional<MemoryTest> test, const Mismatch& mismatch);
    /// After a step that has run to its end.
    void conclude(const Step& step);
    void take_damaged_report() { ++damaged_reports_; }

    /// Whether there are new suspects since the last call.
    bool wants_retest();
    std::vector<MemtestFinding> diagnose() const;

private:
    struct Bits {
        std::uint64_t up = 0, down = 0;
    };

    std::map<std::uint64_t, Suspect> suspects_;
    Aliases aliases_;
    std::uint64_t damaged_reports_ = 0;
    bool partial_ = false; ///< More words failed than are followed.
    std::size_t retested_ = 0;
    // In this step:
    std::map<std::uint64_t, Bits> unnamed_; ///< The bits of the items that had more errors than the one they name.
    bool on_gpu_ = false;
    std::uint64_t aliased_words_ = 0;
};

} // namespace bufscope::memtest
