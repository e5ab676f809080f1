// The panels on a log that no worker wrote, as they will get it from a program of several threads.
#include "session/model/strings.hpp"
#include "workbench.hpp"

#include "session/memory_map/model/map_scene.hpp"
#include "session/properties/properties_panel.hpp"
#include "session/timeline/timeline_model.hpp"

namespace bufscope::ui::test {

/// Thread 11 makes `a` on a GPU and writes it through queue `up`. Thread 12 reads it through queue `down`.
class TwoThreads : public BufferSource {
public:
    static constexpr HostThread writer{10, 11}, reader{10, 12};

    /// The write blocks from 2,000 to 3,000 ns.
    explicit TwoThreads(std::int64_t read_issued) {
        const BufferInfo a{.name = "a", .device = gpu, .layout = {.shape = {64}}, .allocation = 1};
        const HopPoint buffer{.allocation = 1}, values{HopPoint::Sort::command};
        add("alloc a u8 64", writer, {.buffer = a, .schedule = {.moments = {.issued = 1000, .returned = 1100}}});
        add("write a[0:16] 1 queue=up", writer,
            work("up", 2000, {1, Touch::Access::written, {0, 16}}, {values, buffer}));
        add("read a[8:32] queue=down", reader,
            work("down", read_issued, {1, Touch::Access::read, {8, 24}}, {buffer, values}));
        update({.buffers = {a}}, {0, 1, 2});
    }

    const Catalog& catalog() const override { return catalog_; }
    void peek(const PeekRequest& /*request*/, QObject* /*receiver*/, std::function<void(Peek)> reply) override {
        reply({.reason = "the program has ended"});
    }
    RequestId query(const Query& /*request*/, QObject* /*receiver*/, std::function<void(Answer)> reply) override {
        reply({});
        return 0;
    }

private:
    static constexpr const char* gpu = "opencl:0.0";

    static Result work(const std::string& queue, std::int64_t issued, const Touch& touch, const Hop& hop) {
        return {.report = Report{.device = gpu, .touched = {touch}},
                .schedule = {.act = Schedule::Act::work,
                             .device = gpu,
                             .queue = queue,
                             .accesses = {touch},
                             .hops = {hop},
                             .moments = {issued, issued + 1000, issued + 10, issued + 20, issued + 900}}};
    }

    void add(const std::string& line, HostThread thread, Result result) {
        const Op op = parse_command(line).value();
        result.op = op.name();
        log().finish(log().append({.op = op, .thread = thread, .call_stack = {"upload at main.c:7", "main"}}), result);
    }

    Catalog catalog_{{{.id = gpu, .backend = "opencl", .name = "A GPU"}}};
};

class HandBuiltLogTest : public QObject {
    Q_OBJECT
private slots:
    void each_thread_and_each_queue_has_a_track() {
        TwoThreads source(2500);
        const TimelineModel model(source);
        EVENTUALLY(model.current());
        QStringList bars;
        for (const timeline::Bar& bar : model.timeline().bars()) {
            bars << QString("%1 %2 %3-%4")
                        .arg(bar.number)
                        .arg(to_qt(model.timeline().tracks()[bar.track].name))
                        .arg(bar.started)
                        .arg(bar.ended);
        }
        QCOMPARE(bars, (QStringList{"1 Thread 11 0-100", "2 Thread 11 1000-2000", "2 up 1020-1900",
                                    "3 Thread 12 1500-2500", "3 down 1520-2400"}));
    }

    void blocking_calls_race_only_if_they_overlap() {
        TwoThreads overlapping(2500), in_turn(3001);
        const TimelineModel raced(overlapping), ordered(in_turn);
        EVENTUALLY(raced.current() && ordered.current());
        QCOMPARE(raced.race_count(), 1U);
        QCOMPARE(raced.rivals_of(2), std::vector{1});
        QVERIFY2(raced.warning(2).text.contains("a[8:16]"), qPrintable(raced.warning(2).text));
        QCOMPARE(ordered.race_count(), 0U);
    }

    void work_given_up_before_the_row_of_its_gate_is_in_no_race() {
        TwoThreads source(3001);
        const TimelineModel model(source);
        const auto add = [&](const std::string& line, const Schedule& schedule) {
            const int row = source.log().append({.op = parse_command(line).value()});
            source.log().finish(row, {.schedule = schedule});
            return row;
        };
        add("gate g", {.act = Schedule::Act::make_gate, .event = "g"});
        for (const char* queue : {"up", "down"}) {
            Schedule fill{.act = Schedule::Act::work,
                          .queue = queue,
                          .blocking = false,
                          .after = {"g"},
                          .accesses = {{1, Touch::Access::written, {0, 64}}},
                          .moments = {.issued = 5000, .returned = 5100}};
            const int row = add("fill a 1 event=none after=g", fill);
            EVENTUALLY(model.current());
            fill.moments.ended = 6000;
            source.log().finish(row, {.schedule = fill});
        }
        add("free g", {.act = Schedule::Act::open_gate, .event = "g"});
        EVENTUALLY(model.current());
        QCOMPARE(model.race_count(), 0U);
    }

    void the_memory_map_shows_the_buffer_and_the_route() {
        const TwoThreads source(2500);
        const MapScene scene = MapSceneBuilder(source).scene(-1);
        QCOMPARE(scene.row, 2);
        QCOMPARE(scene.steps, QStringList{"a → values"});
        QCOMPARE(scene.boxes.at(1).detail, "A GPU");
        const MapChip::Stretch read = scene.boxes.at(1).chips.at(0).stretches.at(0);
        QCOMPARE(std::pair(read.start, read.end), std::pair(0.125, 0.5));
    }

    void a_byte_has_its_writer_and_a_row_its_call_stack() {
        TwoThreads source(2500);
        QCOMPARE(source.log().last_writer(1, 15), 1);
        QVERIFY(!source.log().last_writer(1, 16) && source.written().never_written(1, 16));
        PropertiesPanel details(source);
        details.show();
        details.show_log_row(1);
        EVENTUALLY(details.toPlainText().contains("upload at main.c:7"));
    }
};

const bool hand_built_log_test_added = add_suite<HandBuiltLogTest>();

} // namespace bufscope::ui::test

#include "hand_built_log_test.moc"
