// Ranges with gaps. Every operation has one form for contiguous ranges, and the others are packed to fit it.
#include "core/trace.hpp"
#include "memory/plan.hpp"

namespace bufscope::detail {
namespace {

/// Copies between a range with gaps and a packed one of the same length.
void repack(const Piece& gapped, const Piece& packed, bool gather) {
    const Piece root = flat_buffer(gapped.region->allocation, {}, 0, gapped.allocation().memory->bytes);
    std::uint64_t done = 0;
    for (const Strip& strip : gapped.strips()) {
        const std::uint64_t bytes = strip.rows * strip.bytes;
        const Piece wide = root.part(strip.offset_bytes, root.bytes - strip.offset_bytes);
        const Piece tight = packed.part(done, bytes);
        const std::uint64_t pitch = std::max(strip.pitch_bytes, strip.bytes);
        backend::RectTask rect{{{}, pitch, pitch * strip.rows}, {{}, strip.bytes, bytes}, strip.bytes, strip.rows};
        if (!gather) {
            std::swap(rect.source, rect.target);
        }
        plan_rect(gather ? wide : tight, gather ? tight : wide, rect, {}).run_now();
        done += bytes;
    }
}

/// One side of the work: the range itself if it has no gaps, else a temporary that stands in for a step of it.
class PackedSide {
public:
    PackedSide(Piece range, std::uint64_t unit_bytes) : range_(std::move(range)), unit_bytes_(unit_bytes) {}

    bool gapped() const { return range_.region && !range_.contiguous(); }

    void make_temporary(std::uint64_t units) {
        if (gapped()) {
            const std::uint64_t count = units * unit_bytes_ / range_.type().lane_bytes() + 1;
            temporary_ = AnyBuffer({range_.type().scalar}, {count}, {.on = Inside::device(range_.engine())});
            temporary_.allocation().swapped = range_.allocation().swapped;
        }
    }
    Piece step(std::uint64_t first, std::uint64_t units) const {
        return gapped() ? temporary_.part(0, units * unit_bytes_) : part(first, units);
    }
    /// A contiguous piece with the same rules, to check the route without allocating.
    Piece likeness() const {
        return gapped() ? Piece(flat_buffer(range_.region->allocation, range_.type(), 0, 0)).part(0, unit_bytes_)
                        : part(0, 1);
    }
    void move(std::uint64_t first, std::uint64_t units, bool gather) const {
        if (gapped()) {
            repack(part(first, units), step(first, units), gather);
        }
    }

private:
    Piece part(std::uint64_t first, std::uint64_t units) const {
        return range_.part(first * unit_bytes_, units * unit_bytes_);
    }

    Piece range_;
    std::uint64_t unit_bytes_;
    Piece temporary_;
};

} // namespace

Plan plan_packed(const Piece& source, std::uint64_t source_unit, const Piece& target, std::uint64_t target_unit,
                 const How& how, const PackedStep& make) {
    const PackedSide from(source, source_unit), to(target, target_unit);
    const How step_how{.via = how.via, .width_bytes = how.width_bytes, .items = how.items};
    How trial = step_how;
    trial.dry_run = true;
    Plan plan = make(from.likeness(), to.likeness(), 0, trial);
    plan.engine = &host_state();
    plan.notes = {"the range has gaps, so it passed through a packed temporary on its device"};
    const std::uint64_t units = target.bytes / target_unit;
    const std::uint64_t step =
        std::min(units, std::max<std::uint64_t>(packing_bytes / std::max(source_unit, target_unit), 1));
    plan.run = [=](backend::Queue&) {
        PackedSide reader = from, writer = to;
        reader.make_temporary(step);
        writer.make_temporary(step);
        for (std::uint64_t first = 0; first < units; first += step) {
            checkpoint(first, units);
            const std::uint64_t count = std::min(step, units - first);
            reader.move(first, count, true);
            make(reader.step(first, count), writer.step(first, count), first, step_how).run_now();
            writer.move(first, count, false);
        }
    };
    return plan;
}

} // namespace bufscope::detail
