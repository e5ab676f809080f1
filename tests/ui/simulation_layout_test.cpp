// The geometry and the words of a kernel's pictures, from simulations that are made by hand.
#include "workbench.hpp"

#include "session/kernel/model/element_grid.hpp"
#include "session/kernel/model/simulation_cursor.hpp"
#include "session/kernel/model/simulation_words.hpp"
#include "session/kernel/model/warp_layout.hpp"

namespace bufscope::ui::test {

class SimulationLayoutTest : public QObject {
    Q_OBJECT

    using Space = Simulation::Space;
    using Block = WarpLayout::Block;
    static constexpr QRectF room{10, 20, 640, 300};

    /// One warp loads floats from a 64 × 64 matrix, `stride` bytes apart.
    static Simulation strided(Space space, std::int64_t start, std::int64_t stride, int lanes = 32) {
        Simulation simulation{.global = {64, 1, 1}, .local = {64, 1, 1}, .groups = 1, .simulated_groups = 1};
        simulation.memories.push_back({space, "a", "", type_of<float>, {64, 64}});
        Simulation::Request request{.ideal_transactions = 1};
        for (int lane = 0; lane < lanes; ++lane) {
            const auto pass = static_cast<std::uint8_t>(stride * lane / 128);
            request.lanes.push_back({static_cast<std::uint8_t>(lane), pass, start + stride * lane});
        }
        simulation.accesses.push_back({.line = 3,
                                       .width_bytes = 4,
                                       .requests = 1,
                                       .transactions = 1,
                                       .ideal_transactions = 1,
                                       .used_bytes = 32,
                                       .kept = {request},
                                       .warp_requests = {1, 0}});
        return simulation;
    }
    static WarpLayout laid_out(const Simulation& simulation) {
        return lay_out_warp(simulation, simulation.accesses[0], simulation.accesses[0].kept[0], room, 16);
    }
    static int count(const WarpLayout& layout, Block::Sort sort) {
        return static_cast<int>(std::ranges::count(layout.blocks, sort, &Block::sort));
    }
    static double wasted_share(const WarpLayout& layout) {
        double wasted = 0, all = 0;
        for (const Block& block : layout.blocks) {
            all += block.sort == Block::Sort::sector ? block.box.width() * block.box.height() : 0;
            for (const QRectF& box : block.wasted) {
                wasted += box.width() * box.height();
            }
        }
        return wasted / all;
    }

private slots:
    void sectors_show_their_wasted_bytes_to_scale() {
        const WarpLayout row = laid_out(strided(Space::global, 0, 4));
        QCOMPARE(row.headline, "4 sectors: all 128 bytes are used");
        QCOMPARE(wasted_share(row), 0.0);
        QCOMPARE(row.grade, AccessVerdict::Grade::good);

        const WarpLayout column = laid_out(strided(Space::global, 0, 256));
        QCOMPARE(column.headline, "32 sectors: 128 of 1,024 bytes are used");
        QCOMPARE(wasted_share(column), 0.875);
        QCOMPARE(count(column, Block::Sort::fold), 31);
        QCOMPARE(column.folded_bytes, 224U);
        QCOMPARE(column.threads[3].text, "Lane 3, thread 3 of its group: a[3, 0], byte 768");
        for (std::size_t lane = 0; lane < 32; ++lane) {
            const QRectF sector = column.blocks[2 * lane].box;
            QVERIFY(room.contains(sector) && sector.contains(column.threads[lane].target));
            QCOMPARE(column.lane_at(column.threads[lane].bytes.center()), static_cast<int>(lane));
        }
    }

    void an_offset_or_a_base_shifts_the_bytes_in_their_sectors() {
        Simulation shifted = strided(Space::global, 0, 4);
        shifted.accesses[0].base_bytes = 4;
        QCOMPARE(laid_out(shifted).headline, "5 sectors: 128 of 160 bytes are used");
        const WarpLayout before = laid_out(strided(Space::global, -4, 4, 2));
        QCOMPARE(before.headline, "2 sectors: 8 of 64 bytes are used");
        QVERIFY(before.threads[0].text.endsWith("a[-1], byte -4") && before.threads[2].text.endsWith("inactive"));
        QCOMPARE(count(laid_out(strided(Space::global, 0, 64, 3)), Block::Sort::skipped), 2);
        QCOMPARE(count(laid_out(strided(Space::global, INT64_MAX - 7, 4, 2)), Block::Sort::sector), 1);
    }

    void conflicts_stack_under_their_bank() {
        const WarpLayout stacked = laid_out(strided(Space::local, 8, 128));
        QCOMPARE(stacked.headline, "32-way bank conflict: 32 passes instead of 1");
        QCOMPARE(stacked.words.size(), 32U);
        for (std::size_t pass = 1; pass < 32; ++pass) {
            const WarpLayout::Word& word = stacked.words[pass];
            QVERIFY(word.bank == 2 && word.conflicts && room.contains(word.box));
            QVERIFY(word.box.top() > stacked.words[pass - 1].box.bottom());
        }
        const WarpLayout shared = laid_out(strided(Space::local, 0, 0));
        QCOMPARE(shared.headline, "No bank conflict: 1 pass");
        QCOMPARE(shared.words.at(0).lanes.size(), 32U);

        Simulation wide = strided(Space::local, 0, 8);
        wide.accesses[0].width_bytes = 8;
        wide.accesses[0].kept[0].ideal_transactions = 2;
        QCOMPARE(laid_out(wide).headline, "No bank conflict: 2 passes");
        QCOMPARE(laid_out(wide).words.size(), 64U);
        // Lanes 0 and 16 share a bank without a conflict, as they are in different halves.
        wide.accesses[0].kept[0].lanes = {{0, 0, 0}, {1, 0, 8}, {2, 1, 136}, {16, 2, 128}};
        const WarpLayout halves = laid_out(wide);
        QCOMPARE(halves.headline, "Bank conflict: 3 passes instead of 2");
        QVERIFY(halves.threads[1].conflicts && halves.threads[2].conflicts && !halves.threads[16].conflicts);
    }

    void constant_memory_has_a_block_for_each_address() {
        QCOMPARE(laid_out(strided(Space::constant, 8, 0)).blocks.at(0).label, "a[0, 2]");
        QCOMPARE(laid_out(strided(Space::constant, 0, 4, 5)).headline, "5 addresses, read one after another");
    }

    void a_matrix_keeps_its_rows_and_zooms_around_an_element() {
        Simulation simulation = strided(Space::global, 0, 4);
        Simulation::Memory& memory = simulation.memories[0];
        const ElementGrid whole(memory, {0, 0, 640, 320}, 40);
        QCOMPARE(whole.box(), QRectF(0, 0, 320, 320));
        QCOMPARE(whole.element_at({12, 7}), 66U);
        QCOMPARE(whole.boxes(62, 132), (std::vector<QRectF>{{310, 0, 10, 5}, {0, 5, 320, 10}, {0, 15, 10, 5}}));
        const ElementGrid near(memory, {0, 0, 640, 320}, 40, 9, 64 * 63 + 20);
        QCOMPARE(near.element_at({1, 1}), 64U * 56 + 16);
        QVERIFY(near.boxes(0, 64).empty() && !near.can_zoom_in());

        memory.first_element = 64;
        memory.cell_elements = 2;
        memory.cells = {{}, {3, 1, 40}};
        QCOMPARE(element_story(simulation, memory, 67),
                 "a[1, 2] to a[1, 3] together: 3 reads, 1 write; first by thread 40, in warp 1 of group 0");
        simulation.groups = 9;
        QCOMPARE(element_story(simulation, memory, 3), "a[0, 3]: not touched by the sampled work-groups");
        memory.shape = {100};
        QVERIFY(!ElementGrid(memory, {0, 0, 320, 40}, 10).element_at({315, 35}));
    }

    void the_cursor_keeps_its_access_and_asks_for_what_was_not_kept() {
        Simulation first = strided(Space::local, 0, 4);
        first.accesses.push_back(first.accesses[0]);
        first.accesses[1].transactions = 32;
        first.accesses[1].warp_requests = {500, 0};
        first.kept_iterations = 1;
        SimulationCursor cursor;
        cursor.show(std::make_shared<Simulation>(first), false);
        QCOMPARE(cursor.access_index(), 1U);
        QVERIFY(!cursor.wanted_first_iteration());
        cursor.choose_iteration(9000);
        QCOMPARE(cursor.wanted_first_iteration(), 499U);
        cursor.choose_warp(1);
        QVERIFY(cursor.request() == nullptr && !cursor.wanted_first_iteration());

        Simulation edited = first;
        edited.accesses[1].transactions = 1;
        edited.accesses.insert(edited.accesses.begin(), edited.accesses[0])->kind = Simulation::Access::Kind::store;
        cursor.show(std::make_shared<Simulation>(edited), true);
        QCOMPARE(cursor.access_index(), 2U);
    }

    void the_outline_finds_kernels_and_ignores_comments() {
        const SourceOutline cuda =
            outline_source("/* __kernel void no( */ __global__ void __launch_bounds__(64) kernel(int* p) {}\n"
                           "extern \"C\" __global__ void two() { f(\"}\", ')'); } // {");
        QCOMPARE(cuda.entries, (QStringList{"kernel", "two"}));
        QVERIFY(cuda.closed && cuda.language == Language::cuda);
        QCOMPARE(outline_source("kernel __attribute__((reqd_work_group_size(1,1,1))) void f() {}").entries,
                 QStringList{"f"});
        QCOMPARE(outline_source("a; // one\n\n").code, outline_source("a; /* two */").code);
        QVERIFY(outline_source("a;").code != outline_source("\na;").code);
        QVERIFY(!outline_source("t[32][3").closed && !outline_source("/* a").closed);

        const LineMap lines =
            outline_source("#line 1 \"kernel\"\n\n#line 1 \"a.h\"\nint a;\n\n#line 2 \"kernel\"\nint b;").lines;
        QCOMPARE(lines.row_of("a.h", 1), 4);
        QCOMPARE(lines.row_of("", 2), 7);
        QCOMPARE(lines.row_of("b.h", 1), 0);
        QVERIFY(lines.line_at(7) == 2 && lines.line_at(6) == 0);
    }

    void the_log_keeps_a_bounded_amount_of_pictures() {
        Simulation large = strided(Space::global, 0, 4);
        large.memories[0].cells.resize(Simulation::max_cells);
        Log log;
        for (int row = 0; row < 40; ++row) {
            log.finish(log.append({}), {.simulation = large});
        }
        std::size_t bytes = 0;
        for (int row = 0; row < 40; ++row) {
            bytes += log.entry(row).result.simulation->memories[0].cells.capacity() * sizeof(Simulation::Memory::Cell);
        }
        QVERIFY(bytes <= LogEntry::max_picture_bytes);
        QCOMPARE(log.entry(0).result.simulation->accesses.at(0).requests, 1U);
        QCOMPARE(log.entry(39).result.simulation->accesses[0].kept.size(), 1U);
    }
};

const bool simulation_layout_test_added = add_suite<SimulationLayoutTest>();

} // namespace bufscope::ui::test

#include "simulation_layout_test.moc"
