// Random command sequences against plain byte arrays.
#include "support/support.hpp"

#include <fmt/format.h>
#include <rapidcheck.h>

#include <cstring>
#include <set>

namespace bufscope::test {
namespace {

ON_EVERY_DEVICE(RandomSequences);

using Bytes = std::vector<std::uint8_t>;
/// The choices that make one step. Any numbers give a valid step, so that RapidCheck can shrink them.
using Dice = std::array<std::uint16_t, 10>;

/// Three buffers of 240 bytes, each also seen as u32. It shares no code with the engine.
class Model {
public:
    static constexpr std::size_t size = 240;

    explicit Model(std::string device) : device_(std::move(device)) {}

    static std::string opening() {
        return R"(alloc b0 u8 240
                  alloc b1 u8 10,24 pitch=auto guard=16B
                  alloc b2 u8 240 on=host
                  view w0 b0 u32
                  view w1 b1 u32
                  view w2 b2 u32
                  fill b0 0
                  fill b1 0
                  fill b2 0
                  queue side)";
    }

    /// Applies a step, and gives the lines that do the same.
    std::string step(const Dice& dice) {
        dice_ = dice;
        next_ = 0;
        switch (roll(9)) {
        case 0:
            return write();
        case 1:
            return fill();
        case 2:
            return copy();
        case 3:
            return convert();
        case 4:
            return map();
        case 5:
            return rect();
        case 6:
            return gated();
        case 7:
            return clone();
        default:
            return generate();
        }
    }

    std::array<Bytes, 3> memory{Bytes(size), Bytes(size), Bytes(size)};

private:
    std::size_t roll(std::size_t sides) { return dice_.at(next_++) % sides; }
    std::string route(bool kernel) {
        const std::size_t choice = roll(4);
        return choice == 0 ? " via=staged" : choice == 1 && kernel ? " via=kernel" : "";
    }
    Bytes some_bytes(std::size_t count) {
        Bytes bytes(count);
        for (std::size_t i = 0, seed = roll(256); i < count; ++i) {
            bytes[i] = static_cast<std::uint8_t>(seed + i * 31);
        }
        return bytes;
    }
    void put(std::size_t buffer, std::size_t at, const Bytes& bytes) {
        std::memcpy(&memory[buffer][at], bytes.data(), bytes.size());
    }
    Bytes get(std::size_t buffer, std::size_t at, std::size_t count) const {
        return {memory[buffer].data() + at, memory[buffer].data() + at + count};
    }

    std::string write() {
        const std::size_t b = roll(3), at = roll(size);
        const Bytes bytes = some_bytes(1 + roll(40));
        std::string line = fmt::format("write b{}[{}:] {}{}", b, at, fmt::join(bytes, " "), route(false));
        if (at + bytes.size() > size) {
            return "expect-error out-of-range " + line;
        }
        put(b, at, bytes);
        return line;
    }

    std::string fill() {
        const std::size_t b = roll(3), at = roll(size - 20);
        const Bytes pattern = some_bytes(1 + roll(17));
        const std::size_t times = 1 + roll((size - at) / pattern.size());
        for (std::size_t i = 0; i < times; ++i) {
            put(b, at + i * pattern.size(), pattern);
        }
        return fmt::format("fill b{}[{}:+{}] {}{}", b, at, times * pattern.size(), fmt::join(pattern, " "),
                           route(true));
    }

    std::string copy() {
        const std::size_t a = roll(3), b = roll(3), count = 1 + roll(100), from = roll(size - count + 1),
                          to = roll(size - count + 1);
        std::string line =
            fmt::format("copy b{}[{}:+{}] b{}[{}:]{}", a, from, count, b, to, route((a == 2) == (b == 2)));
        if (line.ends_with("kernel")) {
            const std::size_t width = 4U << roll(3);
            line += fmt::format(" width={} items={}", width, 1U << roll(3));
        }
        if (a == b && from < to + count && to < from + count) {
            return "expect-error overlap " + line;
        }
        put(b, to, get(a, from, count));
        return line;
    }

    std::string convert() {
        const std::size_t a = roll(3), b = (a + 1 + roll(2)) % 3, count = 1 + roll(30), from = roll(size - count),
                          to = roll(size / 4 - count);
        for (std::size_t i = 0; i < count; ++i) {
            put(b, 4 * (to + i), {memory[a][from + i], 0, 0, 0});
        }
        return fmt::format("copy b{}[{}:+{}] w{}[{}:]{}", a, from, count, b, to, route(false));
    }

    std::string map() {
        const std::size_t b = roll(3), count = 1 + roll(60), at = roll(size - count + 1);
        const Bytes before = get(b, at, count), after = some_bytes(count);
        const bool discard = roll(2) == 0;
        put(b, at, after);
        return fmt::format("map m b{0}[{1}:+{2}] {3}{4}\n{5}\nexpect-error mapped read w{0}\nwrite m {6}\nunmap m", b,
                           at, count, discard ? "discard" : "rw", roll(2) == 0 ? " event=mapped" : "",
                           discard ? "" : fmt::format("expect m {}", fmt::join(before, " ")), fmt::join(after, " "));
    }

    std::string rect() {
        const std::size_t b = 2 * roll(2), width = 1 + roll(5), height = 1 + roll(3), depth = 1 + roll(2),
                          from = roll(60), to = roll(60);
        const std::size_t source_row = width + roll(8), target_row = roll(2) == 0 ? source_row : width + 3;
        std::string line =
            fmt::format("copy-rect b0 b{} size={},{},{} src={} dst={} src-pitch={},{} dst-pitch={},{}{}", b, width,
                        height, depth, from, to, source_row, source_row * 4, target_row, target_row * 4, route(b == 0));
        std::set<std::size_t> read;
        std::vector<std::pair<std::size_t, std::uint8_t>> written;
        for (std::size_t i = 0; i < width * height * depth; ++i) {
            const std::size_t x = i % width, row = i / width % height + i / width / height * 4;
            read.insert(from + row * source_row + x);
            written.emplace_back(to + row * target_row + x, memory[0][from + row * source_row + x]);
        }
        if (b == 0 && std::ranges::any_of(written, [&](const auto& byte) { return read.contains(byte.first); })) {
            return "expect-error overlap " + line;
        }
        for (const auto& [at, value] : written) {
            memory[b][at] = value;
        }
        return line;
    }

    std::string gated() {
        const std::size_t b = 1 + roll(2), count = 1 + roll(50), at = roll(size - count), value = roll(256);
        put(0, at, Bytes(count, static_cast<std::uint8_t>(value)));
        put(b, 0, get(0, at, count));
        return fmt::format(
            "gate g\nfill b0[{0}:+{1}] {2} after=g event=f\ncopy b0[{0}:+{1}] b{3} after=f queue=side event=c\n"
            "expect-error deadlock wait c\nopen g\nwait c",
            at, count, value, b);
    }

    std::string clone() {
        const std::size_t a = roll(3), b = roll(3), count = 1 + roll(100), at = roll(size - count);
        put(b, 0, get(a, at, count));
        const std::string there = roll(2) == 0 ? "host" : device_;
        return fmt::format("clone c b{}[{}:+{}] on={}\nmove c {}\ncopy c b{}\nfree c", a, at, count, there,
                           roll(2) == 0 ? "cpu" : device_, b);
    }

    std::string generate() {
        const std::size_t b = roll(3), count = 1 + roll(100), at = roll(size - count);
        for (std::size_t i = 0; i < count; ++i) {
            memory[b][at + i] = static_cast<std::uint8_t>(i);
        }
        return fmt::format("generate b{}[{}:+{}] iota{}", b, at, count, route(true));
    }

    std::string device_;
    Dice dice_{};
    std::size_t next_ = 0;
};

TEST_P(RandomSequences, AgreeWithPlainByteArrays) {
    run(Model::opening());
    EXPECT_TRUE(rc::check([&] {
        const auto steps = *rc::gen::scale(
            0.25, rc::gen::container<std::vector<Dice>>(rc::gen::resize(100, rc::gen::arbitrary<Dice>())));
        Model model(device.id());
        attempt("unmap m");
        attempt("free c");
        run("fill b0 0\nfill b1 0\nfill b2 0");
        for (const Dice& dice : steps) {
            const std::string lines = model.step(dice);
            RC_LOG() << lines << '\n';
            run(lines);
            for (std::size_t b = 0; b < model.memory.size(); ++b) {
                RC_ASSERT(std::memcmp(bytes_of("b" + std::to_string(b)).data(), model.memory[b].data(), Model::size) ==
                          0);
            }
        }
    }));
}

} // namespace
} // namespace bufscope::test
