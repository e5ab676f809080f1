// Random scripts, and their races by brute force. It shares no code with the engine's search.
#pragma once

#include "language/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <map>
#include <random>
#include <set>

namespace bufscope::test {

/// Buffers `b0` and `b1` on the device and `b2` on the host. Every line and every piece of work is a point in a graph.
class RaceModel {
public:
    static constexpr std::size_t size = 64, max_lines = 120;

    struct Options {
        std::string device;
        bool out_of_order = true;
        bool launches = false;
        bool careful = false; ///< Each command waits for all that it could race with.
    };
    struct Line {
        std::string text;
        Result result; ///< As a worker would give it.
        std::size_t queue = 0;
        bool was_held = false;
        std::array<std::bitset<size>, 3> reads = {}, writes = {};
    };

    RaceModel(Options options, unsigned seed, std::size_t steps) : options_(std::move(options)), random_(seed) {
        const std::string& device = options_.device;
        queues_ = {{"", device}, {"q1", device}, {"q2", device}, {"qh", "host"}, {"qo", device, options_.out_of_order}};
        for (const auto& [name, on, out] : std::span(queues_).subspan(1)) {
            add(fmt::format("queue {} on={} order={}", name, on, out ? "out" : "in"),
                {.act = Act::make_queue, .device = on, .queue = name, .out_of_order = out});
        }
        const std::size_t rest = 8 + roll(40);
        while (lines.size() < steps) {
            const std::size_t choice = roll(rest);
            choice == 0 ? make_gate() : choice == 1 ? open_gate() : choice == 2 ? wait() : work();
        }
        while (!closed_.empty()) {
            open_gate();
        }
        add("wait", {.act = Act::wait_for_all});
    }

    bool race(std::size_t a, std::size_t b) const {
        return a != b && conflict(a, b) && !before_[work_of(a)][work_of(b)] && !before_[work_of(b)][work_of(a)];
    }
    bool in_order(std::size_t line) const { return !queues_[lines[line].queue].out_of_order; }
    std::string script() const {
        std::string all;
        for (std::size_t i = 0; i < lines.size(); ++i) {
            all += fmt::format("{:3} {}\n", i, lines[i].text);
        }
        return all;
    }

    std::vector<Line> lines;
    /// After running the lines one by one, from zeros.
    std::array<std::array<std::uint8_t, size>, 3> memory{};

private:
    using Act = Schedule::Act;
    struct Queue {
        std::string name, device;
        bool out_of_order = false;
    };

    static std::size_t host_of(std::size_t line) { return 2 * line; }
    static std::size_t work_of(std::size_t line) { return 2 * line + 1; }
    std::size_t roll(std::size_t sides) { return random_() % sides; }
    const Schedule& schedule(std::size_t line) const { return lines[line].result.schedule; }

    void order(std::size_t first, std::size_t second) {
        for (std::size_t point = 0; point < 2 * lines.size() + 1; ++point) {
            if (point == second || before_[point][second]) {
                before_[point] |= before_[first];
                before_[point].set(first);
            }
        }
    }

    bool conflict(std::size_t a, std::size_t b) const {
        return std::ranges::any_of(std::array<std::size_t, 3>{0, 1, 2}, [&](std::size_t i) {
            return ((lines[a].writes[i] & (lines[b].reads[i] | lines[b].writes[i])) |
                    (lines[a].reads[i] & lines[b].writes[i]))
                .any();
        });
    }

    /// Between devices, whole buffers count.
    bool share_a_buffer(std::size_t a, std::size_t b) const {
        return std::ranges::any_of(std::array<std::size_t, 3>{0, 1, 2}, [&](std::size_t i) {
            return (lines[a].writes[i].any() && (lines[b].reads[i] | lines[b].writes[i]).any()) ||
                   (lines[a].reads[i].any() && lines[b].writes[i].any());
        });
    }

    bool is_held(std::size_t line) const {
        return std::ranges::any_of(closed_, [&](std::size_t gate) { return before_[work_of(line)][work_of(gate)]; });
    }

    std::size_t add(const std::string& text, Schedule made) {
        const std::size_t line = lines.size();
        lines.push_back({text, {.op = text.substr(0, text.find(' ')), .schedule = std::move(made)}});
        order(host_of(line), host_of(line + 1));
        return line;
    }

    void make_gate() {
        const std::string name = fmt::format("g{}", lines.size());
        named_.push_back(add("gate " + name, {.act = Act::make_gate, .event = name}));
        closed_.push_back(named_.back());
    }

    void open_gate() {
        if (!closed_.empty()) {
            std::swap(closed_[roll(closed_.size())], closed_.back());
            const std::size_t gate = closed_.back();
            closed_.pop_back();
            const std::string name = schedule(gate).event;
            order(host_of(add("open " + name, {.act = Act::open_gate, .event = name})), work_of(gate));
        }
    }

    void wait() {
        const std::size_t awaited = named_.empty() ? 0 : named_[roll(named_.size())];
        if (closed_.empty() && roll(3) == 0) {
            const std::size_t line = add("wait", {.act = Act::wait_for_all});
            for (std::size_t earlier = 0; earlier < line; ++earlier) {
                order(work_of(earlier), host_of(line + 1));
            }
        } else if (!named_.empty() && !is_held(awaited) && std::ranges::count(closed_, awaited) == 0) {
            const std::string name = schedule(awaited).event;
            order(work_of(awaited), host_of(add("wait " + name, {.act = Act::wait, .after = {name}}) + 1));
        }
    }

    struct Rows {
        std::size_t allocation;
        Touch::Access access;
        std::size_t offset_bytes, bytes, rows, pitch_bytes;
    };

    static void touch(Line& line, const Rows& bytes) {
        const Footprint footprint{bytes.offset_bytes, bytes.bytes, {{bytes.rows, bytes.pitch_bytes}}};
        line.result.schedule.accesses.push_back({bytes.allocation, bytes.access, footprint.in_address_order()});
        for (std::size_t i = 0; i < bytes.rows * bytes.bytes; ++i) {
            (bytes.access == Touch::Access::read ? line.reads : line.writes)[bytes.allocation - 1].set(
                bytes.offset_bytes + i / bytes.bytes * bytes.pitch_bytes + i % bytes.bytes);
        }
    }

    /// One of its buffers is on its queue's device.
    void choose_operation(Line& line, bool on_host) {
        const std::size_t own = on_host ? 2 : roll(2), other = (own + 1 + roll(2)) % 3, kind = roll(4);
        const auto [from, to] = roll(2) == 0 ? std::pair(own, other) : std::pair(other, own);
        const std::size_t rows = kind == 1 ? 2 + roll(3) : 1, bytes = 1 + roll(kind == 1 ? 4 : 16);
        const auto place = [&](std::size_t buffer, Touch::Access access) {
            const std::size_t pitch = rows == 1 ? 0 : 8 + 4 * roll(2);
            return Rows{buffer + 1, access, roll(rows == 1 ? size - bytes : pitch - bytes), bytes, rows, pitch};
        };
        const Rows source = place(from, Touch::Access::read),
                   target = place(kind == 0 ? own : to, Touch::Access::written);
        const auto value = static_cast<std::uint8_t>(1 + roll(255));
        for (std::size_t i = 0; i < rows * bytes; ++i) {
            memory[target.allocation - 1][target.offset_bytes + i / bytes * target.pitch_bytes + i % bytes] =
                kind == 0 ? value : memory[from][source.offset_bytes + i / bytes * source.pitch_bytes + i % bytes];
        }
        if (kind != 0) {
            touch(line, source);
        }
        touch(line, target);
        line.result.schedule.is_launch = options_.launches && kind == 3 && roll(2) == 0;
        line.text =
            kind == 0 ? fmt::format("fill b{}[{}:+{}] {}", own, target.offset_bytes, bytes, value)
            : kind == 1
                ? fmt::format("copy-rect b{} b{} size={},{},1 src={},0,0 dst={},0,0 src-pitch={},0 dst-pitch={},0",
                              from, to, bytes, rows, source.offset_bytes, target.offset_bytes, source.pitch_bytes,
                              target.pitch_bytes)
                : fmt::format("copy b{}[{}:+{}] b{}[{}:]", from, source.offset_bytes, bytes, to, target.offset_bytes);
    }

    void work() {
        const std::size_t queue = std::min(roll(queues_.size() + 1), queues_.size() - 1);
        const std::size_t at =
            add("work", {.act = Act::work, .device = queues_[queue].device, .queue = queues_[queue].name});
        Line& line = lines[at];
        Schedule& made = line.result.schedule;
        line.queue = queue;
        choose_operation(line, made.queue == "qh");
        order(host_of(at), work_of(at));
        const auto wait_for = [&](std::size_t earlier) {
            made.after.push_back(schedule(earlier).event);
            order(work_of(earlier), work_of(at));
        };
        for (std::size_t count = named_.empty() ? 0 : roll(3); count > 0; --count) {
            wait_for(named_[named_.size() - 1 - roll(std::min<std::size_t>(named_.size(), 6))]);
        }
        for (std::size_t earlier = at; earlier-- > 0;) {
            if (schedule(earlier).act == Act::work &&
                ((lines[earlier].queue == queue && in_order(at)) ||
                 (schedule(earlier).device != made.device && share_a_buffer(earlier, at)))) {
                order(work_of(earlier), work_of(at));
            }
        }
        for (std::size_t earlier = at; options_.careful && earlier-- > 0;) {
            if (race(earlier, at)) {
                wait_for(earlier);
            }
        }
        line.was_held = is_held(at);
        made.blocking = !line.was_held && roll(10) == 0;
        if (made.blocking) {
            order(work_of(at), host_of(at + 1));
        } else {
            made.event = fmt::format("e{}", at);
            named_.push_back(at);
        }
        for (const auto& [key, value] : {std::pair("queue", made.queue), std::pair("event", made.event),
                                         std::pair("after", fmt::format("{}", fmt::join(made.after, ",")))}) {
            line.text += value.empty() ? "" : fmt::format(" {}={}", key, value);
        }
    }

    Options options_;
    std::mt19937 random_;
    std::vector<Queue> queues_;
    std::vector<std::size_t> named_, closed_;
    std::array<std::bitset<2 * max_lines + 2>, 2 * max_lines + 2> before_{};
};

} // namespace bufscope::test
