// Undo, redo and going to a row, through the window.
#include "workbench.hpp"

#include "session/log/log_panel.hpp"
#include "session/script/script_editor.hpp"
#include "session/stepping/model/effects.hpp"
#include "session/stepping/replay_banner.hpp"
#include "shell/window/documents.hpp"

#include <QStatusBar>

namespace bufscope::ui::test {

class SteppingTest : public QObject {
    Q_OBJECT
private slots:
    void undo_and_redo_work_from_an_empty_console() {
        Workbench bench;
        bench.session.replay().set_patience(std::chrono::hours(1));
        bench.prepare({"alloc a u8 2", "fill a 1", "write a[1] 2"});
        const auto& banner = bench.find<ReplayBanner>();
        Workbench::key(Qt::Key_Z, Qt::ControlModifier);
        EVENTUALLY_EQUAL(banner.text(), "The buffers are as they were after row 3.");
        EVENTUALLY_EQUAL(bench.shown(Pane::values, 0, 2), "1 1");

        // The tab outlasts its buffer, for as long as redo can bring that back.
        Workbench::key(Qt::Key_Z, Qt::ControlModifier);
        Workbench::key(Qt::Key_Z, Qt::ControlModifier);
        EVENTUALLY(bench.session.ready() && bench.session.buffer("a") == nullptr);
        EVENTUALLY(bench.find<QWidget>("view_state").accessibleName().contains("no buffer a at this row"));
        Workbench::key(Qt::Key_Y, Qt::ControlModifier);
        EVENTUALLY(banner.text().contains("The unwritten bytes of a"));
        bench.click("Redo all");
        EVENTUALLY_EQUAL(bench.shown(Pane::values, 0, 2), "1 2");
        EVENTUALLY(!banner.isVisible());
        QCOMPARE(bench.session.log().rowCount(), 4);
    }

    void a_slow_replay_waits_for_a_yes() {
        Workbench bench;
        bench.session.replay().set_patience({});
        bench.prepare({"alloc a u8 2", "fill a 1", "fill a 2"});
        const int worker = bench.session.worker_process_id();
        const auto& banner = bench.find<ReplayBanner>();
        for (const Qt::Key answer : {Qt::Key_Escape, Qt::Key_Return}) {
            QVERIFY(!banner.isVisible());
            bench.find<LogPanel>().select_row(2);
            bench.labelled("Log").setFocus();
            Workbench::key(Qt::Key_Return);
            QVERIFY2(banner.text().startsWith("Replay the log up to row 3? Those rows took"),
                     qPrintable(banner.text()));
            QCOMPARE(bench.session.worker_process_id(), worker);
            Workbench::key(answer);
        }
        EVENTUALLY_EQUAL(bench.shown(Pane::values, 0, 2), "1 1");
    }

    void selecting_bytes_names_their_last_writer() {
        Workbench bench;
        bench.session.replay().set_patience(std::chrono::hours(1));
        bench.prepare({"alloc a u16 8", "fill a[:4] 1", "write a[1] 2"});
        const auto said = [&] { return bench.window.statusBar()->currentMessage(); };
        bench.click_cell(Pane::values, 0);
        QCOMPARE(said(), "Last write to a[0]: row 3, fill a[:4] 1");
        bench.click_cell(Pane::values, 4, Qt::ShiftModifier);
        QCOMPARE(said(), "Last write to a[0:3]: row 4, write a[1] 2");
        QCOMPARE(bench.find<LogPanel>().selected_row(), 3);
        bench.click_cell(Pane::hex, 9);
        QCOMPARE(said(), "No command has written byte 9 of a");

        bench.session.replay().undo();
        bench.settle();
        bench.click_cell(Pane::values, 2);
        QCOMPARE(said(), "Last write to a[1]: row 3, fill a[:4] 1");

        bench.prepare({"view even a u16 shape=4 strides=2", "write a[1] 5", "map m a[2:] rw", "unmap m"});
        const auto story = [&](ByteSpan span) {
            return last_write(bench.session.log(), *bench.session.buffer("even"), span, span.start).story;
        };
        QCOMPARE(story({0, 2}), "Last write to even[0]: row 3, fill a[:4] 1");
        QCOMPARE(story({0, 4}),
                 "Possibly the last write to even[0:2]: row 8, unmap m · the last certain one: row 3, fill a[:4] 1");
    }

    /// With $BUFSCOPE_PICTURES set to a folder, this saves the picture of docs/stepping.md there.
    void an_example_steps_there_and_back() {
        Workbench bench;
        bench.session.replay().set_patience(std::chrono::hours(1));
        Examples examples;
        bench.window.documents().open(examples.path("five-operations.bufscope"));
        ScriptRun& run = bench.find<ScriptEditor>().run();
        bench.click("Run script");
        EVENTUALLY(!run.running());
        run.run_to(bench.find<ScriptEditor>().document()->findBlockByNumber(11));
        EVENTUALLY(bench.session.ready() && !run.running());
        QVERIFY(run.next().text().startsWith("map m"));
        if (const QString folder = qEnvironmentVariable("BUFSCOPE_PICTURES"); !folder.isEmpty()) {
            QTest::qWait(500);
            QVERIFY(bench.window.grab().save(folder + "/stepping.png"));
        }
        bench.prepare({"expect b[2:6] -1 -1 1 2"});
    }
};

const bool stepping_test_added = add_suite<SteppingTest>();

} // namespace bufscope::ui::test

#include "stepping_test.moc"
