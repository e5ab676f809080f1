#include "session/kernel/model/warp_layout.hpp"

#include "core/text.hpp"
#include "session/kernel/model/simulation_words.hpp"
#include "session/model/strings.hpp"

#include <bitset>
#include <map>
#include <set>

namespace bufscope::ui {
namespace {

class WarpPlacer {
public:
    WarpPlacer(const Simulation& simulation, const Simulation::Access& access, const Simulation::Request& request,
               const QRectF& room, double unit)
        : simulation_(simulation), access_(access), memory_(simulation.memories[access.memory]), request_(request),
          room_(room), unit_(unit) {
        for (const Lane& lane : request.lanes) {
            for (std::int64_t byte = address(lane); byte < address(lane) + access.width_bytes; ++byte) {
                const std::int64_t sector = floor_quotient(byte, sector_bytes);
                sectors_[sector].set(static_cast<std::size_t>(byte - sector * sector_bytes));
            }
        }
        for (const auto& [sector, used] : sectors_) {
            layout_.used_bytes += used.count();
        }
    }

    WarpLayout place() {
        place_threads();
        switch (memory_.space) {
        case Simulation::Space::global:
            place_sectors();
            break;
        case Simulation::Space::local:
            place_banks();
            break;
        case Simulation::Space::constant:
            place_addresses();
            break;
        }
        return std::move(layout_);
    }

private:
    using Lane = Simulation::Request::Lane;
    using Block = WarpLayout::Block;
    using Grade = AccessVerdict::Grade;
    using WordLanes = std::map<std::pair<int, int>, std::vector<int>>; ///< By bank and pass.
    static constexpr std::int64_t sector_bytes = Simulation::sector_bytes, bank_bytes = Simulation::bank_bytes;
    static constexpr int banks = Simulation::banks;

    /// A wild offset stays far from overflow, and keeps its place in a sector.
    std::int64_t address(const Lane& lane) const {
        return lane.offset_bytes % (std::int64_t{1} << 61) + access_.base_bytes;
    }
    WarpLayout::Thread& thread_of(const Lane& lane) { return layout_.threads[lane.lane % layout_.threads.size()]; }
    QString element_of(std::int64_t byte_address) const {
        return element_name(memory_, element_at(memory_, byte_address - access_.base_bytes));
    }
    /// The blocks' row, with room for a line of labels under it.
    QRectF block_row() const {
        const double height = std::min(room_.height() * 0.26, 3.2 * unit_);
        return {room_.left(), room_.bottom() - 1.1 * unit_ - height, room_.width(), height};
    }
    void grade_by(std::uint64_t ideal, std::uint64_t actual) {
        layout_.grade = actual <= ideal ? Grade::good : actual < 2 * ideal ? Grade::fair : Grade::poor;
    }

    void place_threads() {
        const double step = room_.width() / static_cast<double>(simulation_.warp);
        const double height = std::min(std::clamp(step, 1.2 * unit_, 1.7 * unit_), room_.height() * 0.18);
        const auto [x, y, z] = simulation_.local;
        for (std::uint64_t lane = 0; lane < simulation_.warp; ++lane) {
            const std::uint64_t flat = request_.warp * simulation_.warp + lane;
            const QString name = QString("Lane %1, thread ").arg(lane) +
                                 index_name(simulation_, index_in(simulation_.local, flat)) + " of its group: ";
            layout_.threads.push_back(
                {.box = {room_.left() + (static_cast<double>(lane) + 0.05) * step, room_.top(), 0.9 * step, height},
                 .text = flat < x * y * z ? name : QString("Lane %1 has no thread: ").arg(lane)});
        }
        for (const Lane& lane : request_.lanes) {
            thread_of(lane).active = true;
            thread_of(lane).text += element_of(address(lane)) + ", byte " + QString::number(lane.offset_bytes);
        }
        for (WarpLayout::Thread& thread : layout_.threads) {
            thread.text += thread.active ? "" : "inactive";
        }
    }

    /// Gives each block a width in sectors, and gives the block of each sector that moves.
    std::map<std::int64_t, std::size_t> list_sectors() {
        const std::int64_t span = sectors_.rbegin()->first - sectors_.begin()->first + 1;
        const std::int64_t longest_shown = span <= 48 ? 2 : 0;
        std::map<std::int64_t, std::size_t> blocks;
        std::set<std::uint64_t> folds;
        double x = 0;
        const auto add = [&](Block::Sort sort, double width, const QString& label, const QString& text) {
            layout_.blocks.push_back({sort, {x, 0, width, 1}, label, text, sort == Block::Sort::sector});
            x += width;
        };
        std::int64_t next = sectors_.begin()->first;
        for (const auto& [sector, used] : sectors_) {
            if (const std::int64_t gap = sector - next; gap > longest_shown) {
                const auto bytes = static_cast<std::uint64_t>(gap * sector_bytes);
                folds.insert(bytes);
                add(Block::Sort::fold, 0.3, {}, grouped(bytes) + " bytes that this request skips");
            } else {
                for (; next < sector; ++next) {
                    add(Block::Sort::skipped, 1, {}, "A sector that this request skips");
                }
            }
            blocks[sector] = layout_.blocks.size();
            const std::int64_t start = sector * sector_bytes;
            std::int64_t first_used = start;
            while (!used[static_cast<std::size_t>(first_used - start)]) {
                ++first_used;
            }
            add(Block::Sort::sector, 1, element_of(first_used),
                QString("The sector at byte %1: %2 of its 32 bytes are used")
                    .arg(start - access_.base_bytes)
                    .arg(used.count()));
            next = sector + 1;
        }
        layout_.folded_bytes = folds.size() == 1 ? *folds.begin() : 0;
        return blocks;
    }

    void place_sectors() {
        if (sectors_.empty()) {
            return;
        }
        const std::map<std::int64_t, std::size_t> blocks = list_sectors();
        const QRectF row = block_row();
        // Four sectors fill the row, so that a warp of floats in order has upright lines.
        const double slots_used = layout_.blocks.back().box.right(), scale = row.width() / std::max(slots_used, 4.0);
        const double left = row.center().x() - scale * slots_used / 2, gap = std::min(scale * 0.04, 0.12 * unit_);
        for (Block& block : layout_.blocks) {
            block.box = {left + block.box.left() * scale + gap, row.top(), block.box.width() * scale - 2 * gap,
                         row.height()};
        }
        const auto bytes_box = [&](std::int64_t sector, std::int64_t first, std::int64_t end) {
            const QRectF& box = layout_.blocks[blocks.at(sector)].box;
            const double from = static_cast<double>(first) / sector_bytes,
                         share = static_cast<double>(end - first) / sector_bytes;
            // In a narrow sector the bytes run downwards, since they would be too thin to see.
            return box.width() < 0.7 * box.height()
                       ? QRectF(box.left(), box.top() + from * box.height(), box.width(), share * box.height())
                       : QRectF(box.left() + from * box.width(), box.top(), share * box.width(), box.height());
        };
        for (const auto& [sector, used] : sectors_) {
            for (std::int64_t first = 0, end = 0; first < sector_bytes; first = end + 1) {
                for (end = first; end < sector_bytes && !used[static_cast<std::size_t>(end)];) {
                    ++end;
                }
                if (end > first) {
                    layout_.blocks[blocks.at(sector)].wasted.push_back(bytes_box(sector, first, end));
                }
            }
        }
        for (const Lane& lane : request_.lanes) {
            const std::int64_t sector = floor_quotient(address(lane), sector_bytes);
            const std::int64_t first = address(lane) - sector * sector_bytes;
            WarpLayout::Thread& thread = thread_of(lane);
            thread.bytes = bytes_box(sector, first, std::min(first + access_.width_bytes, sector_bytes));
            thread.target = {thread.bytes.center().x(), row.top()};
        }
        const std::uint64_t moved = sectors_.size() * Simulation::sector_bytes;
        grade_by((layout_.used_bytes + Simulation::sector_bytes - 1) / Simulation::sector_bytes, sectors_.size());
        layout_.headline = to_qt(counted(sectors_.size(), "sector")) + ": " +
                           (moved == layout_.used_bytes ? "all " : grouped(layout_.used_bytes) + " of ") +
                           grouped(moved) + " bytes are used";
    }

    /// A warp's wide accesses are served by halves or quarters, whose lanes conflict only among themselves.
    static std::set<int> banks_in_conflict(const WordLanes& lanes_of_words, int lanes_together) {
        std::map<std::pair<int, int>, int> pass_of_part;
        std::set<int> found;
        for (const auto& [place, lanes] : lanes_of_words) {
            for (const int lane : lanes) {
                if (pass_of_part.try_emplace({place.first, lane / lanes_together}, place.second).first->second !=
                    place.second) {
                    found.insert(place.first);
                }
            }
        }
        return found;
    }

    void place_banks() {
        WordLanes lanes_of_words;

        const auto bank_of = [](std::int64_t word) {
            return static_cast<int>(word - floor_quotient(word, banks) * banks);
        };
        for (const Lane& lane : request_.lanes) {
            const std::int64_t last = floor_quotient(address(lane) + access_.width_bytes - 1, bank_bytes);
            for (std::int64_t word = floor_quotient(address(lane), bank_bytes); word <= last; ++word) {
                lanes_of_words[{bank_of(word), lane.pass}].push_back(lane.lane);
            }
            layout_.passes = std::max(layout_.passes, lane.pass + 1);
        }
        const auto passes = static_cast<std::uint64_t>(layout_.passes);
        // Wide accesses need several passes even without a conflict.
        const std::uint64_t ideal = std::max(request_.ideal_transactions, 1U);
        const double step = room_.width() / banks, head = layout_.threads.front().box.height();
        const double stack_height = std::min(layout_.passes * 1.1 * head, (room_.height() - 2 * head) * 0.7);
        const double row = stack_height / std::max(layout_.passes, 1);
        layout_.stack = {room_.left(), room_.bottom() - stack_height, room_.width(), stack_height};
        std::set<int> in_conflict;
        // Some loads are served by larger parts of the warp.
        for (int together = 128 / std::max(static_cast<int>(access_.width_bytes), 4);
             passes > ideal && in_conflict.empty() && together <= banks; together *= 2) {
            in_conflict = banks_in_conflict(lanes_of_words, together);
        }
        std::array<std::uint64_t, banks> depths{};
        for (const auto& [place, lanes] : lanes_of_words) {
            ++depths.at(static_cast<std::size_t>(place.first));
        }
        for (int bank = 0; bank < banks; ++bank) {
            const std::uint64_t depth = depths.at(static_cast<std::size_t>(bank));
            layout_.blocks.push_back(
                {Block::Sort::bank,
                 QRectF(room_.left() + (bank + 0.05) * step, layout_.stack.top() - 1.1 * head, 0.9 * step, head),
                 QString::number(bank),
                 QString("Bank %1 ").arg(bank) + (depth == 0 ? "is idle" : "serves " + to_qt(counted(depth, "word"))),
                 depth > 0, in_conflict.contains(bank)});
        }
        for (const auto& [place, lanes] : lanes_of_words) {
            const auto [bank, pass] = place;
            const Block& block = layout_.blocks[static_cast<std::size_t>(bank)];
            const QRectF box(block.box.left(), layout_.stack.top() + pass * row, block.box.width(),
                             row - std::min(0.35 * row, 0.1 * unit_));
            layout_.words.push_back({box, bank, pass, block.conflicts, lanes});
        }
        for (const Lane& lane : request_.lanes) {
            const int bank = bank_of(floor_quotient(address(lane), bank_bytes));
            const Block& block = layout_.blocks[static_cast<std::size_t>(bank)];
            WarpLayout::Thread& thread = thread_of(lane);
            thread.conflicts = block.conflicts;
            thread.target = {block.box.center().x(), block.box.top()};
            thread.bytes = {block.box.left(), layout_.stack.top() + lane.pass * row, block.box.width(), row};
            thread.text += QString(", bank %1, pass %2").arg(bank).arg(lane.pass + 1);
        }
        grade_by(ideal, passes);
        const QString count = to_qt(counted(passes, "pass", "passes"));
        layout_.headline =
            passes <= ideal ? "No bank conflict: " + count
            : passes % ideal == 0
                ? QString("%1-way bank conflict: %2 instead of %3").arg(passes / ideal).arg(count).arg(ideal)
                : QString("Bank conflict: %1 instead of %2").arg(count).arg(ideal);
    }

    void place_addresses() {
        std::map<std::int64_t, std::size_t> blocks;
        for (const Lane& lane : request_.lanes) {
            blocks[address(lane)] = 0;
        }
        const QRectF row = block_row();
        const auto count = static_cast<double>(blocks.size());
        const double step = row.width() / std::max(count, 6.0), left = row.center().x() - step * count / 2;
        for (auto& [start, index] : blocks) {
            index = layout_.blocks.size();
            const QRectF box(left + (static_cast<double>(index) + 0.05) * step, row.top(), 0.9 * step, row.height());
            layout_.blocks.push_back(
                {Block::Sort::address, box, element_of(start), element_of(start), true, blocks.size() > 1});
        }
        for (const Lane& lane : request_.lanes) {
            const Block& block = layout_.blocks[blocks.at(address(lane))];
            WarpLayout::Thread& thread = thread_of(lane);
            thread.conflicts = block.conflicts;
            thread.bytes = block.box;
            thread.target = {block.box.center().x(), row.top()};
            thread.text += QString(", turn %1").arg(lane.pass + 1);
        }
        grade_by(1, blocks.size());
        layout_.headline = blocks.size() == 1 ? "One address, broadcast to the warp"
                                              : QString("%1 addresses, read one after another").arg(blocks.size());
    }

    const Simulation& simulation_;
    const Simulation::Access& access_;
    const Simulation::Memory& memory_;
    const Simulation::Request& request_;
    QRectF room_;
    double unit_;
    std::map<std::int64_t, std::bitset<Simulation::sector_bytes>> sectors_; ///< The bytes that are used in each.
    WarpLayout layout_;
};

} // namespace

std::optional<int> WarpLayout::lane_at(QPointF position) const {
    const auto found = std::ranges::find_if(
        threads, [&](const Thread& each) { return each.box.contains(position) || each.bytes.contains(position); });
    return found != threads.end() ? std::optional(static_cast<int>(found - threads.begin())) : std::nullopt;
}

QString WarpLayout::text_at(QPointF position) const {
    if (const std::optional<int> lane = lane_at(position)) {
        return threads[static_cast<std::size_t>(*lane)].text;
    }
    const auto found = std::ranges::find_if(blocks, [&](const Block& each) { return each.box.contains(position); });
    return found != blocks.end() ? found->text : QString();
}

WarpLayout lay_out_warp(const Simulation& simulation, const Simulation::Access& access,
                        const Simulation::Request& request, const QRectF& room, double unit) {
    return WarpPlacer(simulation, access, request, room, unit).place();
}

} // namespace bufscope::ui
