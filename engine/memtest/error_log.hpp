// Launching sweeps, and reading what they report.
#pragma once

#include "memtest/steps.hpp"

#include <bufscope/any_buffer.hpp>

#include <functional>

namespace bufscope::memtest {

/// The wrong words of one work item.
struct Mismatch {
    std::uint64_t address = 0, actual = 0, second_read = 0; ///< Of the first.
    std::uint64_t count = 1;
    std::uint64_t up = 0, down = 0, always = 0; ///< As in the error log's slots.
    bool on_gpu = false;                        ///< The item's words lie between those of others.
};

using MismatchSink = std::function<void(const Mismatch&)>;

/// The error log lies in the memory under suspicion, so nothing in it is believed unchecked.
class ErrorLog {
public:
    /// For sweeps of up to `max_bytes`.
    ErrorLog(const Device& device, std::uint64_t max_bytes, bool on_gpu);
    static std::uint64_t bytes_for(std::uint64_t max_bytes);

    const AnyBuffer& words() const { return words_; }

    /// Builds and loads the step's kernel, so that this is not timed.
    void prepare(const Step& step);
    /// Runs the part of a step that begins `offset_bytes` into it. False if its report came back damaged.
    bool sweep(const Step& step, std::uint64_t offset_bytes, const AnyBuffer& source, const AnyBuffer& target,
               const MismatchSink& sink);

private:
    struct Header {
        std::uint64_t alarm, ran;
    };

    Header launch(const Step& step, std::uint64_t offset_bytes, const AnyBuffer& source, const AnyBuffer& target);
    std::vector<std::uint64_t> read_words(std::uint64_t first, std::uint64_t count) const;
    bool resembles_ticket(std::uint64_t word) const;

    AnyBuffer words_;
    bool on_gpu_;
    std::uint64_t ticket_, last_alarm_ = 0;
    std::uint32_t prepared_ = 0;
};

} // namespace bufscope::memtest
