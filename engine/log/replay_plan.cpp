#include "log/replay_plan.hpp"

#include "core/text.hpp"
#include "language/script.hpp"
#include "log/attached_memory.hpp"
#include "log/written_bytes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bufscope {
namespace {

using HopList = ReplayStep::HopList;

/// Work that touches nothing, in the row's place among the queues and events.
std::vector<Command> idle_work(const LogEntry& entry) {
    const std::string scratch = "left_out_of_the_replay";
    Command work = entry.op.command.unchecked ? Command{.op = "marker", .unchecked = true}
                                              : Command{"fill", {scratch, "0"}, {{"via", "auto"}}};
    copy_ordering(entry.op, work);
    if (work.unchecked) {
        return {work};
    }
    const std::string device = entry.result.report ? entry.result.report->device : "default";
    return {{"alloc", {scratch, "u8", "1"}, {{"on", device}}}, work, {"free", {scratch}}};
}

Command empty_twin(const BufferInfo& buffer) {
    std::vector<std::string> extents;
    extents.reserve(buffer.layout.shape.size());
    for (const std::uint64_t extent : buffer.layout.shape) {
        extents.push_back(std::to_string(extent));
    }
    return {"alloc",
            {buffer.name, buffer.type.name(), extents.empty() ? "1" : join(extents, ",")},
            {{"on", buffer.device}, {"kind", std::string(to_string(buffer.kind))}}};
}

class Planner {
public:
    explicit Planner(const History& history) : history_(history) {}

    /// Must see every row of the path, in order.
    ReplayStep decide(int row) {
        const LogEntry& entry = history_.log().entry(row);
        ReplayStep step = choose_way(row, entry);
        if (step.way == HopList::repeat) {
            check_sources(step, entry);
        }
        attached_.pass(entry);
        written_.record(entry);
        if (step.way != HopList::skip && !entry.op.blocks()) {
            ++unfinished_;
            ++endings_[history_.at(row).ended_at.value_or(-1)];
        }
        if (const auto ending = endings_.extract(row)) {
            unfinished_ -= ending.mapped();
        }
        return step;
    }

    std::vector<Caveat> caveats() const {
        std::vector<Caveat> all;
        for (const auto& [sort, noted] : notes_) {
            all.insert(all.end(), noted.caveats.begin(), noted.caveats.end());
            if (noted.count > max_of_a_sort) {
                all.back().text += fmt::format(" Likewise {} more.", noted.count - max_of_a_sort);
            }
        }
        return all;
    }

private:
    enum class Sort { lost_worker, file, attached, attached_write, cancelled, unwritten };
    struct Noted {
        std::vector<Caveat> caveats;
        std::uint64_t count = 0;
    };
    static constexpr std::uint64_t max_of_a_sort = 2;

    void note(Sort sort, int row, std::string_view text) {
        if (Noted& noted = notes_[sort]; ++noted.count <= max_of_a_sort) {
            noted.caveats.push_back(
                {fmt::format("Row {}{}", row + 1, text), sort != Sort::unwritten && sort != Sort::lost_worker});
        }
    }

    ReplayStep choose_way(int row, const LogEntry& entry) {
        const Op& op = entry.op;
        const Effect effect = effect_of(entry);
        if (effect == Effect::unfinished) {
            note(Sort::cancelled, row, " was cancelled, and the part that it had written is left out.");
            return {row};
        }
        // Ordinary work that was under way when a worker died gets a second chance.
        const bool guilty = history_.at(row).losses >= (op.effects.unguarded ? 1 : 2) ||
                            (entry.result.error && entry.result.error->code == ErrorCode::crashed);
        if (effect == Effect::none) {
            const bool orders = unfinished_ > 0 && entry.result.ok() && op.command.expected_error.empty() &&
                                !op.effects.acts_outside_worker && !op.is<op::Pause>() && !guilty;
            return {row, orders ? HopList::repeat_for_order : HopList::skip};
        }
        if (guilty) {
            note(Sort::lost_worker, row, " is left out, since a worker was lost before it ended.");
            return {row, HopList::stand_in,
                    entry.result.buffer ? std::vector{empty_twin(*entry.result.buffer)} : idle_work(entry)};
        }
        if (std::optional<std::vector<Command>> rest = attached_.harmless_part(entry)) {
            note(Sort::attached_write, row,
                 op.is<op::Map>() ? " maps attached memory, and now does so only for reading."
                 : rest->empty()  ? " could write to attached memory, and is left out."
                                  : " leaves out what it copied to attached memory.");
            return {row, HopList::stand_in, rest->empty() ? idle_work(entry) : std::move(*rest)};
        }
        if (entry.result.error && entry.result.error->code == ErrorCode::cancelled) {
            note(Sort::cancelled, row, " was cancelled, but a replay runs it to its end.");
        }
        return {row, HopList::repeat};
    }

    void check_sources(ReplayStep& step, const LogEntry& entry) {
        const Op& op = entry.op;
        const std::optional<BufferInfo>& made = entry.result.buffer;
        if (made && op.is<op::Load, op::Attach>()) {
            step.stand_ins = {empty_twin(*made)};
            const std::string& name = made->name;
            if (op.is<op::Attach>()) {
                note(Sort::attached, step.row,
                     ": " + name + " is attached, and holds what its owner has put there by now.");
                return;
            }
            const std::string path = loaded_path(entry);
            if (has_remote_file(op)) {
                note(Sort::file, step.row, ": " + name + " gets what " + path + " holds now, which may have changed.");
            } else if (const FileStamp now = FileStamp::of(path); now != history_.at(step.row).file) {
                note(Sort::file, step.row,
                     ": " + std::filesystem::path(path).filename().string() +
                         (now.exists ? " has changed since, so " + name + " gets what it holds now."
                                     : " is gone, so " + name + " comes back without its contents."));
            }
            return;
        }
        const bool passes_bytes_on =
            !op.is<op::Map, op::Unmap, op::Prefetch, op::Read>() || op.effects.has(Use::writes);
        if (passes_bytes_on && entry.result.report &&
            std::ranges::any_of(entry.result.report->touched,
                                [this](const Touch& touch) { return reads_unwritten(touch); })) {
            note(Sort::unwritten, step.row, " passes on unwritten bytes, which may be others now.");
        }
    }

    bool reads_unwritten(const Touch& touch) {
        const auto gap = touch.access == Touch::Access::read
                             ? written_.first_gap(touch.allocation, touch.footprint.offset_bytes, touch.footprint.bytes)
                             : std::nullopt;
        // Each look walks all the blocks with gaps, of which a script may write very many.
        return gap && looks_left_-- > 0 && written_.never_written(touch.allocation, *gap);
    }

    const History& history_;
    AttachedMemory attached_;
    WrittenBytes written_;
    int looks_left_ = 1000;
    int unfinished_ = 0;
    std::map<int, int> endings_; ///< How much work had ended by each row.
    std::map<Sort, Noted> notes_;
};

} // namespace

ReplayPlan plan_replay(const History& history, int start, int target) {
    Planner planner(history);
    ReplayPlan plan;
    for (const int row : history.path(target)) {
        ReplayStep step = planner.decide(row);
        if (row > start) {
            plan.estimate += step.way == HopList::skip ? std::chrono::nanoseconds() : history.at(row).took;
            plan.steps.push_back(std::move(step));
        }
    }
    plan.caveats = planner.caveats();
    return plan;
}

} // namespace bufscope
