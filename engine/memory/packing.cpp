// Ranges with gaps. Every operation has one form for contiguous ranges, and the others are packed to fit it.
#include "core/amount.hpp"
#include "core/errors.hpp"
#include "core/trace.hpp"
#include "memory/plan.hpp"
#include "memory/route_notes.hpp"

#include <algorithm>

namespace bufscope::detail {
namespace {

/// One side of the work: the range itself if it has no gaps, else a temporary that stands in for a step of it.
class PackedSide {
public:
    PackedSide(Piece range, std::uint64_t unit_bytes, bool is_source)
        : range_(std::move(range)), unit_bytes_(unit_bytes), is_source_(is_source) {
        if (gapped()) {
            // Until the work runs, the same memory without its flags lets routes be chosen without allocating.
            auto likeness = std::make_shared<Allocation>(range_.engine(), range_.allocation().memory);
            likeness->placement = {};
            likeness->swapped = range_.allocation().swapped;
            temporary_ = flat_buffer(std::move(likeness), {range_.type().scalar}, 0, 0);
        }
    }

    bool gapped() const { return range_.region && !range_.contiguous(); }

    void make_temporary(std::uint64_t units) {
        if (gapped()) {
            // No driver call copies between shared virtual memory and other kinds.
            const Kind kind = range_.allocation().placement.kind;
            // A whole buffer may take another route than the part of one that the plan was made for, hence the + 1.
            temporary_ =
                AnyBuffer(temporary_.type(), {divide_up(units * unit_bytes_, range_.type().lane_bytes()) + 1},
                          {.on = Inside::device(range_.engine()),
                           .kind = kind == Kind::svm_coarse || kind == Kind::svm_fine ? kind : Kind::ordinary});
            temporary_.allocation().swapped = range_.allocation().swapped;
        }
    }

    Piece step(std::uint64_t first, std::uint64_t units) const {
        return gapped() ? temporary_.part(0, units * unit_bytes_)
                        : range_.part(first * unit_bytes_, units * unit_bytes_);
    }

    /// What gathers a step of a source into its temporary, or scatters a step of a target from it.
    std::vector<Plan> moves(std::uint64_t first, std::uint64_t units, const How& how) const {
        std::vector<Plan> plans;
        if (!gapped()) {
            return plans;
        }
        const Piece root = flat_buffer(range_.region->allocation, {}, 0, range_.allocation().memory->bytes);
        std::uint64_t done = 0;
        for (const Strip& strip : range_.part(first * unit_bytes_, units * unit_bytes_).strips()) {
            const std::uint64_t bytes = strip.rows * strip.bytes;
            const std::uint64_t pitch = std::max(strip.pitch_bytes, strip.bytes);
            const Piece wide = root.part(strip.offset_bytes, root.bytes - strip.offset_bytes);
            const Piece tight = temporary_.part(done, bytes);
            const backend::RectTask::Side wide_side{{}, pitch, pitch * strip.rows}, tight_side{{}, strip.bytes, bytes};
            plans.push_back(is_source_ ? plan_rect(wide, tight, {wide_side, tight_side, strip.bytes, strip.rows}, how)
                                       : plan_rect(tight, wide, {tight_side, wide_side, strip.bytes, strip.rows}, how));
            done += bytes;
        }
        return plans;
    }

private:
    Piece range_;
    std::uint64_t unit_bytes_;
    bool is_source_;
    Piece temporary_;
};

} // namespace

Plan plan_packed(const Piece& source, std::uint64_t source_unit, const Piece& target, std::uint64_t target_unit,
                 const How& how, const PackedStep& make) {
    const PackedSide from(source, source_unit, true), to(target, target_unit, false);
    const How step_how{.via = how.via, .width_bytes = how.width_bytes, .items = how.items};
    How trial = step_how;
    trial.tuning.dry_run = true;
    const std::uint64_t units = target.bytes / target_unit;
    const std::uint64_t step =
        std::min(units, std::max<std::uint64_t>(packing_bytes / std::max(source_unit, target_unit), 1));
    Plan plan = make(from.step(0, step), to.step(0, step), 0, trial);
    plan.engine = &host_state();
    for (const PackedSide* side : {&from, &to}) {
        if (side->gapped()) {
            const Plan move = side->moves(0, 1, trial).front();
            plan.route = std::max(plan.route, move.route); // The least direct of its steps.
            plan.notes.push_back(fmt::format("{}{}", route_note::packed(side == &from), move.main_call));
        }
    }
    plan.run = [=](backend::Queue&) {
        PackedSide reader = from, writer = to;
        reader.make_temporary(step);
        writer.make_temporary(step);
        for (std::uint64_t first = 0; first < units; first += step) {
            checkpoint(first, units);
            const InnerSteps inner;
            const std::uint64_t count = std::min(step, units - first);
            std::ranges::for_each(reader.moves(first, count, step_how), &Plan::run_now);
            make(reader.step(first, count), writer.step(first, count), first, step_how).run_now();
            std::ranges::for_each(writer.moves(first, count, step_how), &Plan::run_now);
        }
    };
    return plan;
}

} // namespace bufscope::detail
