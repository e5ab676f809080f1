// What is measured with, and how the outcome is checked. All buffers here hold `u8`.
#pragma once

#include "backends/tasks.hpp"

#include <bufscope/any_buffer.hpp>
#include <bufscope/operations.hpp>

namespace bufscope::measure {

bool offers(const Device& device, Kind kind);
inline Kind huge_if_offered(const Device& device) {
    return offers(device, Kind::huge) ? Kind::huge : Kind::ordinary;
}

/// The most that is a whole number of units. Refuses a size under one unit, which makes the point a skip.
std::uint64_t whole_units(std::uint64_t bytes, std::uint64_t unit_bytes);

/// Random values that cannot be compressed and never repeat. They are the same on every device.
void make_noise(const AnyBuffer& buffer, Scalar scalar = Scalar::u64, std::uint64_t seed = 1);

/// Overwrites a target, so that work which did nothing cannot pass its check.
void poison(const AnyBuffer& buffer);
inline constexpr std::uint32_t poison_word = 0xeeeeeeee;

/// A buffer that is made when it is first used, so that a run of some series takes only their memory.
/// It starts as noise of that scalar type, or else poisoned. Either way its pages have been touched.
class LazyBuffer {
public:
    LazyBuffer(const Device& device, std::uint64_t bytes, Kind kind = Kind::ordinary, std::optional<Scalar> noise = {},
               std::uint64_t seed = 1)
        : placement_{.on = device, .kind = kind}, bytes_(bytes), noise_(noise), seed_(seed) {}

    const AnyBuffer& operator*();
    /// The buffer, poisoned now.
    const AnyBuffer& poisoned();

private:
    Placement placement_;
    std::uint64_t bytes_;
    std::optional<Scalar> noise_;
    std::uint64_t seed_;
    std::optional<AnyBuffer> buffer_;
};

/// Of a buffer in host memory.
std::span<std::byte> host_bytes(const AnyBuffer& buffer);

template <class T>
std::span<T> host_array(const AnyBuffer& buffer) {
    return {reinterpret_cast<T*>(host_bytes(buffer).data()), buffer.size_bytes() / sizeof(T)};
}

/// `expected` is on the same device, or in host memory.
bool same_bytes(const AnyBuffer& found, const AnyBuffer& expected);

bool repeats_pattern(const AnyBuffer& found, std::span<const std::byte> pattern);

/// Shows `check` all the buffer's whole 32-bit words, in runs that start at word `first`, on several threads at once.
bool check_words(const AnyBuffer& found,
                 const std::function<bool(std::uint64_t first, std::span<const std::uint32_t> words)>& check);

/// Whether word i is `expected(i)` throughout.
template <class Expected>
bool words_are(const AnyBuffer& found, const Expected& expected) {
    return check_words(found, [&](std::uint64_t first, std::span<const std::uint32_t> words) {
        std::uint32_t wrong_bits = 0;
        for (std::size_t i = 0; i < words.size(); ++i) {
            wrong_bits |= words[i] ^ expected(first + i);
        }
        return wrong_bits == 0;
    });
}

using backend::Probe;

struct ProbeCall {
    Probe probe;
    AnyBuffer target;
    std::vector<AnyBuffer> sources; ///< Up to two.
    std::uint64_t count = 0, step = 0;
};

/// Runs the calls in turn, as one operation. Their buffers are on one device.
Event launch_probes(const std::vector<ProbeCall>& calls, const How& how = {});

/// Puts each word of the buffer through `steps` steps of arithmetic.
Event churn(const AnyBuffer& buffer, std::uint64_t steps, const How& how = {});

/// Gives the word that `churn` should leave, with one multiplication for all its steps.
class ChurnResult {
public:
    explicit ChurnResult(std::uint64_t steps);
    std::uint32_t operator()(std::uint32_t word) const { return word * factor_ + term_; }

private:
    std::uint32_t factor_ = 1, term_ = 0;
};

} // namespace bufscope::measure
