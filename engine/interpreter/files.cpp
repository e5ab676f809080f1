// The buffer's side of load and save. The file's side is the client's.
#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/trace.hpp"
#include "core/values.hpp"
#include "interpreter/call.hpp"
#include "memory/allocate.hpp"

#include <chrono>

namespace bufscope {
namespace {

/// The operations on a file's blocks, reported as one.
class BlockWork {
public:
    explicit BlockWork(const Call& call) : how_(call.how()) { how_.via = call.op.via.value_or(Route::automatic); }

    How& how() { return how_; }

    template <class Operation>
    void run(const Operation& operation) {
        const InnerSteps inner;
        const Report step = operation().report();
        if (!total_) {
            total_ = step;
            total_->stamps = {};
            return;
        }
        total_->route = std::max(total_->route, step.route); // The least direct.
        total_->device_ns =
            total_->device_ns && step.device_ns ? std::optional(*total_->device_ns + *step.device_ns) : std::nullopt;
    }

    /// The host's time is the whole command's, with the file's share.
    Report report(const AnyBuffer& range, Touch::Access access, const std::vector<std::string>& notes) const {
        Report all = total_.value();
        all.bytes = range.size_bytes();
        all.notes.insert(all.notes.begin(), notes.begin(), notes.end());
        all.touched.clear();
        if (!how_.tuning.dry_run) {
            all.host_ns = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_).count();
            all.touched = detail::Operand{range, access}.touches();
        }
        return all;
    }

private:
    How how_;
    std::optional<Report> total_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

FileAccess& file_of(const Call& call) {
    if (call.file == nullptr) {
        refuse(ErrorCode::unsupported, "{} needs a client to open its file", call.op.name());
    }
    return *call.file;
}

/// The blocks pass through staging memory, and any buffer on their way other than the user's is a temporary.
void add_file_hop(std::vector<Hop>& hops, const AnyBuffer& buffer, bool loading) {
    using Sort = Station::Sort;
    for (Hop& hop : hops) {
        for (Station* station : {&hop.from, &hop.to}) {
            if (station->sort == Sort::command) {
                *station = {Sort::staging};
            } else if (station->sort == Sort::buffer && *station != detail::station_of(buffer)) {
                *station = {Sort::temporary, buffer.device().id()};
            }
        }
    }
    std::erase_if(hops, [](const Hop& hop) { return hop.from.sort == Sort::staging && hop.from == hop.to; });
    const Station file{Sort::file}, staging{Sort::staging};
    hops.insert(loading ? hops.begin() : hops.end(), {loading ? file : staging, loading ? staging : file, "in blocks"});
}

void store_blocks(ArraySource& source, const AnyBuffer& buffer, BlockWork& work) {
    const Type lane{buffer.type().scalar};
    const AnyBuffer lanes = buffer.view(lane);
    std::optional<AnyBuffer> landing;
    std::uint64_t done = 0;
    for (Block block = source.next(); !block.bytes.empty(); block = source.next()) {
        checkpoint(done, lanes.size());
        const AnyBuffer host = detail::borrow_host(block.bytes, {source.info().stored});
        const Spot& spot = block.spot;
        done += host.size();
        if (spot.rows * spot.slices == 1) {
            work.run([&] { return copy(host, lanes.slice(spot.first, host.size()), work.how()).event; });
            continue;
        }
        // A box crosses to the device in one piece, and is spread over its rows there.
        if (!landing || landing->size() < host.size()) {
            const Kind kind = buffer.placement().kind;
            landing = AnyBuffer(lane, {host.size()},
                                {.on = buffer.device(),
                                 .kind = kind == Kind::svm_coarse || kind == Kind::svm_fine ? kind : Kind::ordinary});
        }
        const Rect rect{{spot.run * lane.bytes(), spot.rows, spot.slices},
                        {},
                        {{}, spot.row_step * lane.bytes(), spot.slices > 1 ? spot.slice_step * lane.bytes() : 0}};
        work.run([&] { return copy(host, *landing, work.how()).event; });
        work.run([&] { return copy_rect(*landing, lanes.slice(spot.first, lanes.size() - spot.first), rect); });
    }
    if (done != lanes.size()) {
        refuse(ErrorCode::bad_file, "the file gave {} values of the {} that it announced", done, lanes.size());
    }
}

void run_load(Call& call, const op::Load& op) {
    call.names.buffers.require_unused(op.name);
    const Device device = call.target_device();
    BlockWork work(call);
    const std::unique_ptr<ArraySource> source = file_of(call).open();
    const ArrayInfo& info = source->info();
    const std::vector<std::uint64_t> shape = info.shape.empty() ? std::vector<std::uint64_t>{1} : info.shape;
    const Placement placement = call.placement({.on = device}, info.type);
    call.result.summary = fmt::format("{} ({}), {} on {}", info.type.name(), format_shape(info.shape),
                                      format_bytes(Layout{0, info.type.bytes(), shape}.span_bytes()), device.id());
    if (call.dry_run) {
        detail::check_allocation(info.type, shape, placement);
        call.result.summary += info.notes.empty() ? "" : "; " + join(info.notes, "; ");
        return;
    }
    const AnyBuffer buffer(info.type, shape, placement);
    store_blocks(*source, buffer, work);
    add_file_hop(call.result.schedule.hops, buffer, true);
    call.result.report = work.report(buffer, Touch::Access::written, info.notes);
    call.name_buffer(op.name, {.buffer = buffer, .loaded = std::make_shared<const ArrayInfo>(info)});
    call.result.buffer->layout.shape = info.shape; // A 0-d array has none, though its buffer has one element.
}

/// Whole items of a loaded array keep what the file said of them.
ArrayInfo describe_range(const Call& call, const op::Save& op, const NamedRange& range) {
    const Type own = range.part.type();
    ArrayInfo info{own, range.part.shape()};
    if (op.options.type) {
        const Type wanted = *op.options.type;
        if (wanted.lanes != 1 && wanted.lanes != own.lanes) {
            refuse(ErrorCode::bad_value, "{} and {} have different lanes: save a view instead", own.name(),
                   wanted.name());
        }
        if (own.complex && wanted.lanes == 1) {
            refuse(ErrorCode::bad_value, "{} has no imaginary part: give type=c64 or c128, or type={}x2 for both parts",
                   wanted.name(), wanted.name());
        }
        info.type = wanted.lanes == own.lanes ? wanted : Type{wanted.scalar, own.lanes};
    }
    info.stored = info.type.scalar;
    const std::shared_ptr<const ArrayInfo> loaded = call.names.buffers.at(range.range.name).loaded;
    if (!loaded || range.first % loaded->item_elements != 0 || range.part.size() % loaded->item_elements != 0) {
        return info;
    }
    const bool whole = range.part.size() == range.whole.size();
    info.shape = whole ? loaded->shape : info.shape;
    if (info.type == own) {
        info.dtype = loaded->dtype;
        info.record = loaded->record;
        info.item_elements = loaded->item_elements;
        if (!whole && info.item_elements > 1) {
            info.shape = {range.part.size() / info.item_elements, info.item_elements};
        }
    }
    return info;
}

/// Converts a block whose first element is `first` in its buffer. Rounding is the only change allowed.
void convert_to_save(std::span<const std::byte> block, Type own, std::uint64_t first, Type wanted,
                     std::vector<std::byte>& converted) {
    if (const std::optional<std::size_t> lane = first_misfit(block, own.scalar, wanted.scalar)) {
        refuse(ErrorCode::bad_value,
               "element {} holds {}, which does not fit {}: give another type=, or copy it to a buffer of {} first",
               first + *lane / own.lanes, format_lane(own.scalar, &block[*lane * own.lane_bytes()]), wanted.name(),
               wanted.name());
    }
    const InnerSteps inner;
    converted.resize(block.size() / own.bytes() * wanted.bytes());
    copy(detail::borrow_host(block, {own.scalar}), detail::borrow_host(converted, {wanted.scalar})).event.wait();
}

void run_save(Call& call, const op::Save& op) {
    const NamedRange range = call.range(op.range);
    const std::uint64_t count = range.part.size();
    const ArrayInfo info = describe_range(call, op, range);
    // Copies, since `host=` does not bind `save`.
    BlockWork work(call);
    work.how().after = detail::pending_writes(range.part);
    const Type own = range.part.type();
    const std::uint64_t step =
        block_bytes / (std::max(own.bytes(), info.type.bytes()) * info.item_elements) * info.item_elements;
    std::vector<std::byte> block(std::min(call.dry_run ? 1 : step, count) * own.bytes()), converted;
    const std::unique_ptr<ArraySink> sink = file_of(call).create(info);
    std::uint64_t done = 0;
    do {
        checkpoint(done, count);
        const AnyBuffer part = range.part.slice(done, std::min(block.size() / own.bytes(), count - done));
        const std::span bytes = std::span(block).first(part.size_bytes());
        work.run([&] { return copy(part, detail::borrow_host(bytes, own), work.how()).event; });
        if (!call.dry_run && own.scalar != info.type.scalar) {
            convert_to_save(bytes, own, range.first + done, info.type, converted);
            sink->write(converted);
        } else if (!call.dry_run) {
            sink->write(bytes);
        }
        done += part.size();
    } while (done < count && !call.dry_run);
    if (!call.dry_run) {
        sink->commit();
        add_file_hop(call.result.schedule.hops, range.part, false);
    }
    call.result.report = work.report(range.part, Touch::Access::read, {});
    call.result.summary =
        fmt::format("{} ({}), {}", info.type.name(), format_shape(info.shape), format_bytes(count * info.type.bytes()));
}

} // namespace

Handlers file_handlers() {
    return handler_table(run_load, run_save);
}

} // namespace bufscope
